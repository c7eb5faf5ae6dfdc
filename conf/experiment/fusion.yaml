# @package _global_
# Fuses finished runs of any method: experiment=fusion checkpoints=[RUN1,RUN2] dataset=...
defaults:
  - override /method: ensemble
  - override /backbone: null
  - override /loss: null
  - override /optimizer: null
  - override /scheduler: null
  - override /augment: null
