# Wu et al.'s grid of s and m, for W&B agents: wandb sweep sweeps/wandb_grid.yaml
program: src/train.py
method: grid
metric:
  name: val/accuracy
  goal: maximize
parameters:
  loss.s:
    values: [5, 10, 15, 20, 25, 30]
  loss.m:
    values: [0.25, 0.30, 0.35, 0.40, 0.45, 0.50]
command:
  - ${env}
  - ${interpreter}
  - ${program}
  - experiment=cosine_xception
  - dataset=fer2013
  - score_test=false
  - logger.mode=online
  - ${args_no_hyphens}
