# @package _global_
# Su and Wang 2021, with their settings for FER2013.
defaults:
  - override /method: spam_cnn
  - override /backbone: spam_cnn
  - override /loss: angular
  - override /optimizer: adabound
  - override /scheduler: step_fer2013
  - override /augment: crop

length: 400 epochs
image_size: 48
embedding_size: 3
tta: ten_crop
paper:
  share_subjects: true
