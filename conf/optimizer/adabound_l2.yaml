# For a short run: the first rate that Su and Wang use on CK+, and L2, without which the steps soon stop counting.
defaults:
  - adabound
  - _self_
lr: 0.001
weight_decay: 0.002
