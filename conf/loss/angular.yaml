defaults:
  - arcface
  - island
  - _self_
_target_: ferlab.losses.Angular
center_lr: 0.5
nll_reduction: sum  # as in the paper; mean gives the log-softmax term the weight of the others
