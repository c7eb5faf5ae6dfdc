# Su and Wang on CK+.
defaults:
  - adabound
  - _self_
lr: 0.001
