defaults:
  - am_softmax
  - island
  - _self_
_target_: ferlab.losses.Cosine
