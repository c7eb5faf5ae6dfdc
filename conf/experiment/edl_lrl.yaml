# @package _global_
# Jia et al. 2019. Features are the data set's own, else those of checkpoints=[RUN], else the backbone's.
defaults:
  - override /method: edl_lrl
  - override /backbone: lbp
  - override /loss: null
  - override /optimizer: null
  - override /scheduler: null
  - override /augment: null

length: 200 steps  # ADMM rounds at the most
refit: true  # nothing is chosen on the validation rows, so the final fit may as well have them
paper:
  select_on_test: false
  share_subjects: true
