# @package _global_
# Lu et al. 2020, who equalise CK+ and not FER2013.
defaults:
  - ensemble
  - _self_

preprocess:
  equalize: true
