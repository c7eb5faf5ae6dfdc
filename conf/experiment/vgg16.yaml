# @package _global_
# A baseline of Zhang et al.: the whole of VGG16, trained as FER-AM is.
defaults:
  - fer_am
  - override /method: classifier
  - override /backbone: vgg16
  - _self_

image_size: 224
preprocess:
  median: 0
  gcn: false
