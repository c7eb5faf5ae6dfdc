_target_: ferlab.solvers.schedules.Plateau
factor: 0.2
patience: 0.15  # share of the run without a lower validation loss
