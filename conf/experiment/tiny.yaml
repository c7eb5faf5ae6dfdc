# @package _global_
# `fast` with a quarter of the weights, for when the time per face counts.
defaults:
  - fast
  - override /backbone: residual_tiny
  - override /augment: gentle
  - _self_

length: 70 epochs
