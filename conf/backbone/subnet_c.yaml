defaults:
  - subnet_a
  - _self_
_target_: ferlab.backbones.SubnetC
