# @package _global_
# Fine-tunes a timm model, whose weights it downloads: experiment=finetune backbone.name=resnet18
defaults:
  - override /method: classifier
  - override /backbone: pretrained
  - override /loss: smoothed
  - override /optimizer: adamw_finetune
  - override /scheduler: cosine
  - override /augment: gentle

length: 10 epochs
batch_size: 64
embedding_size: null
image_size: 96  # ImageNet networks shrink a map 32 times, which leaves too little of 48 px
trainer:
  gradient_clip_val: 1.0
