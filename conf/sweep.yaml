# How `ferlab train -m` runs its jobs. None of it affects a result.
defaults:
  - _self_
  - override hydra/launcher: joblib
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

jobs_per_gpu: null  # null: one for each 16 GB of a card's memory, as far as there are two cores for each

hydra:
  output_subdir: null
  job:
    name: ferlab
  sweep:
    subdir: .
