# @package _global_
# SPAM-CNN for a CPU: narrower and shorter, and so with less DropBlock and a gentler start.
defaults:
  - spam_cnn
  - override /backbone: spam_cnn_small
  - override /optimizer: adabound_l2
  - _self_

length: 60 epochs
