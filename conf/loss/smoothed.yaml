defaults:
  - softmax
  - _self_
smoothing: 0.1
