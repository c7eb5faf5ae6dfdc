defaults:
  - gentle
  - _self_
cubic: true
