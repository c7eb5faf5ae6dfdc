# @package _global_
# Lu et al. 2020.
defaults:
  - /backbone@members.subnet_a: subnet_a
  - /backbone@members.subnet_b: subnet_b
  - /backbone@members.subnet_c: subnet_c
  - override /method: ensemble
  - override /backbone: null
  - override /loss: softmax
  - override /optimizer: adam_l2
  - override /scheduler: cosine
  - override /augment: mild_affine

length: 200 epochs
image_size: 100
embedding_size: null
preprocess:
  gcn: true
paper:
  select_on_test: false
  share_subjects: true
  folds: 5
