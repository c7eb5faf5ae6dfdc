_target_: ferlab.solvers.schedules.Linear
warmup: 0.03  # share of the run
