_target_: ferlab.solvers.schedules.Cosine
warmup: 0.03  # share of the run
