# Lu et al.
defaults:
  - none
  - _self_
flip: 0.5
rotate: 10.0
shift: 0.1
