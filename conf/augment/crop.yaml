# Su and Wang: 44 px out of 48.
defaults:
  - none
  - _self_
flip: 0.5
crop: 0.917
