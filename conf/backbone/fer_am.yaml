defaults:
  - trunk: vgg16
  - _self_
_target_: ferlab.backbones.FerAm
units: both  # or local (the 24 regions only) or global (the whole map only)
attention: true  # false fixes every gate at 1
patch: 6  # side of a region, in cells of the trunk's map
local_channels: 512
local_width: 64
global_channels: 512
global_width: 512
gate_width: 128
width: 1024  # of the first fully connected layer
dropout: 0.5
