_target_: ferlab.solvers.schedules.Schedule
