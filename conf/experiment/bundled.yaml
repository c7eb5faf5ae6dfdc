# @package _global_
# The model that comes with ferlab: `fast`, on FER+'s votes, for longer, with looser and more tilted faces.
defaults:
  - fast
  - override /dataset: ferplus
  - override /loss: kl
  - override /augment: loose
  - _self_

length: 40 epochs
