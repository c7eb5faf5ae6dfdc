defaults:
  - gentle
  - _self_
rotate: 30.0
zoom: 0.35
shift: 0.12
erase: 0.25
