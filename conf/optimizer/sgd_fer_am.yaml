# Zhang et al.'s learning rate. They name no optimizer, so this is gACNN's.
defaults:
  - sgd
  - _self_
lr: 0.001
