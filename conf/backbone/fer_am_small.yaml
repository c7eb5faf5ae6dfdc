defaults:
  - fer_am
  - override trunk: small
  - _self_
patch: 3
local_channels: 32
local_width: 16
global_channels: 128
global_width: 128
gate_width: 16
width: 256
dropout: 0.2
