defaults:
  - adamw
  - _self_
_target_: ferlab.solvers.optimizers.adamw_finetune
lr: null  # null: high for a network with batch norm and no layer norm, and low for any other, such as a transformer
