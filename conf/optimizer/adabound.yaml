_target_: ferlab.solvers.optimizers.adabound
lr: 0.01
final_lr: 0.1  # the SGD rate that the bounds close in on
gamma: 0.001  # how fast they close
weight_decay: 0.0
