# @package _global_
# FER-AM for a CPU: a small trunk, narrow units and Muon. At 48 px a median filter would wipe out the eyes.
defaults:
  - fer_am
  - override /backbone: fer_am_small
  - override /optimizer: muon
  - _self_

length: 16 epochs
image_size: 48
preprocess:
  median: 0
