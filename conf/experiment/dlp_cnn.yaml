# @package _global_
# A baseline of Zhang et al.: DLP-CNN's loss, here on VGG16, so that only the loss differs from experiment=vgg16.
defaults:
  - vgg16
  - override /loss: locality
  - _self_
