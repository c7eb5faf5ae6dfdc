# @package _global_
# Su and Wang 2021, with their settings for CK+.
defaults:
  - spam_cnn
  - override /optimizer: adabound_ckplus
  - override /scheduler: step_ckplus
  - _self_

length: 220 epochs
