# @package _global_
# A baseline of Zhang et al., who name no features. These are the data set's own, else those of checkpoints=[RUN],
# else the backbone's.
defaults:
  - override /method: svm
  - override /backbone: lbp
  - override /loss: null
  - override /optimizer: null
  - override /scheduler: null
  - override /augment: null

paper:
  select_on_test: false
