defaults:
  - gentle
  - _self_
rotate: 15.0
zoom: 0.15
erase: 0.5
