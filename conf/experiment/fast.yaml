# @package _global_
# Our own recipe for a good result in minutes. docs/methods/recipes.md says what each choice is worth.
defaults:
  - override /method: classifier
  - override /backbone: residual
  - override /loss: smoothed
  - override /optimizer: muon
  - override /scheduler: linear
  - override /augment: sharp

length: 26 epochs
batch_size: 256
embedding_size: null
preprocess:
  gcn: true
