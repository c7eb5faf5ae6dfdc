# Lu et al. name Adam and L2, and give no figures.
defaults:
  - adam
  - _self_
lr: 0.002
weight_decay: 0.0001
