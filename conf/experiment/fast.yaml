# @package _global_
# Our own recipe for a good result in minutes. docs/methods/recipes.md says what each choice is worth.
defaults:
  - override /method: classifier
  - override /backbone: residual
  - override /loss: softmax
  - override /optimizer: muon
  - override /scheduler: linear
  - override /augment: erasing

length: 32 epochs
batch_size: 256
embedding_size: null
loss:
  smoothing: 0.1
