defaults:
  - spam_cnn
  - _self_
width: 16
