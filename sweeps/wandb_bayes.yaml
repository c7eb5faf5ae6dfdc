# A Bayesian search over s, m and the learning rate, for W&B agents: wandb sweep sweeps/wandb_bayes.yaml
program: src/train.py
method: bayes
run_cap: 40
metric:
  name: val/accuracy
  goal: maximize
parameters:
  loss.s:
    distribution: uniform
    min: 5
    max: 30
  loss.m:
    distribution: uniform
    min: 0.05
    max: 0.5
  optimizer.lr:
    distribution: log_uniform_values
    min: 0.001
    max: 0.1
command:
  - ${env}
  - ${interpreter}
  - ${program}
  - experiment=cosine_xception
  - dataset=fer2013
  - score_test=false
  - logger.mode=online
  - ${args_no_hyphens}
