# @package _global_
# Wu et al. 2019. The same as the defaults, but its length holds on the demo faces too.
defaults:
  - override /method: classifier
  - override /backbone: mini_xception
  - override /loss: cosine
  - override /optimizer: adam
  - override /scheduler: plateau
  - override /augment: affine

length: 10000 steps
