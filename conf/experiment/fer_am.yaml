# @package _global_
# Zhang, Gao and Qiao 2023.
defaults:
  - override /method: fer_am
  - override /backbone: fer_am
  - override /loss: softmax
  - override /optimizer: sgd_fer_am
  - override /scheduler: linear
  - override /augment: occluded

length: 50000 steps
image_size: 128
embedding_size: null
preprocess:
  median: 3
  gcn: true
paper:
  select_on_test: false
