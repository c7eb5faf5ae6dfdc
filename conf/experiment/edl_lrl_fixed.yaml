# @package _global_
# EDL-LRL with the fixed values that are usually quoted for it, on unscaled features.
defaults:
  - edl_lrl
  - _self_

method:
  lambda1: 0.001
  scaling: none
