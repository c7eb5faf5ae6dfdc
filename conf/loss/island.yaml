defaults:
  - center
  - _self_
_target_: ferlab.losses.Island
pair_weight: 10.0  # λ1
