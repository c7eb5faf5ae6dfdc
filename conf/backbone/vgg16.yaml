defaults:
  - timm
  - _self_
name: vgg16_bn
