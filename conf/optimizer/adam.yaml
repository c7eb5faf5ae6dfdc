_target_: ferlab.solvers.optimizers.adam
lr: 0.01
weight_decay: 0.0  # L2, added to the gradient
