# @package _global_
# Our most accurate recipe: three larger networks of the `fast` kind, each at another depth or resolution.
defaults:
  - fast
  - /backbone@members.wide: residual
  - /backbone@members.deep: residual
  - /backbone@members.fine: residual
  - override /method: ensemble
  - override /backbone: null
  - override /augment: erasing
  - _self_

length: 40 epochs
batch_size: 512
tta: zoom
members:
  wide: {stem: 64, widths: [128, 256, 512], depths: [2, 2, 2]}
  deep: {grid: 48, widths: [64, 128, 256, 256], depths: [0, 2, 2, 2]}
  fine: {grid: 48, widths: [96, 192, 384], depths: [2, 2, 2]}
