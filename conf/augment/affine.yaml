# Wu et al. 2019.
defaults:
  - none
  - _self_
flip: 0.5
rotate: 20.0
zoom: 0.1
shift: 0.1
