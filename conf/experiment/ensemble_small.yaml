# @package _global_
# The ensemble for a CPU: smaller images, a narrower A and B, and fewer epochs, and so less dropout.
defaults:
  - ensemble
  - _self_

length: 40 epochs
image_size: 48
members:
  subnet_a: {width: 16, dropout: 0.05, dense_dropout: 0.3}
  subnet_b: {width: 8, dropout: 0.05}
  subnet_c: {dropout: 0.05, dense_dropout: 0.3}
