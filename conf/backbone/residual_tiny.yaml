defaults:
  - residual
  - _self_
stem: 16
widths: [32, 64, 128]
depths: [1, 2, 2]
