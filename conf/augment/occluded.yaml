# Clean and occluded faces one to one, as gACNN trains.
defaults:
  - none
  - _self_
flip: 0.5
rotate: 10.0
zoom: 0.1
shift: 0.05
occlusion: 0.5
