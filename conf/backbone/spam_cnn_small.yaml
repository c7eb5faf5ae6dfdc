defaults:
  - spam_cnn
  - _self_
width: 16
dropblock: 0.05
