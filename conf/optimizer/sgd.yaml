_target_: ferlab.solvers.optimizers.sgd
lr: 0.05
momentum: 0.9
weight_decay: 0.0005
