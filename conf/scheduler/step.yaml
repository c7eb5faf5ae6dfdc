# Times `factor` each time that `every` has passed since `after`, in a run of `out_of`. Other lengths rescale it.
_target_: ferlab.solvers.schedules.Step
factor: 0.1
after: 25
every: 30
out_of: 100
