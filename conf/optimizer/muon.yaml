_target_: ferlab.solvers.optimizers.muon
lr: 0.04  # for the convolutions
adamw_lr: 0.003  # for every other weight
momentum: 0.9
weight_decay: 0.02  # decoupled
