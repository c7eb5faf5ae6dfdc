defaults:
  - timm
  - _self_
pretrained: true
