defaults:
  - none
  - _self_
flip: 0.5
rotate: 10.0
zoom: 0.1
shift: 0.1
