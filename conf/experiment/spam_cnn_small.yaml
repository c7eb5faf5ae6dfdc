# @package _global_
# SPAM-CNN for a CPU: narrower and shorter.
defaults:
  - spam_cnn
  - override /backbone: spam_cnn_small
  - _self_

length: 60 epochs
