_target_: ferlab.solvers.schedules.Plateau
factor: 0.2
patience: 0.15  # share of the run without a lower validation loss
latest: 0.7  # if there has been no drop by this share of the run, one comes then; null for never
