method:
  _target_: ferlab.methods.Classifier
dataset:
  _target_: ferlab.data.readers.table.read
  root: faces
  images: null
  classes: null
  path_column: null
  label_column: null
  subject_column: null
  split_column: null
  cropped: true
train_on: {}
backbone:
  _target_: ferlab.backbones.SubnetC
  width: 2
  dense: 4
  dropout: 0.25
  dense_dropout: 0.5
loss:
  _target_: ferlab.losses.Cosine
  s: 20.0
  m: 0.35
  weight: 0.01
  center_lr: 1.0
  pair_weight: 10.0
optimizer:
  _target_: ferlab.solvers.optimizers.adam
  lr: 0.01
  weight_decay: 0.0
scheduler:
  _target_: ferlab.solvers.schedules.Plateau
  factor: 0.2
  patience: 0.15
  latest: 0.7
augment:
  _target_: ferlab.data.augment.Augmentation
  flip: 0.5
  rotate: 20.0
  zoom: 0.1
  shift: 0.1
  crop: 1.0
  transforms: []
members: {}
checkpoints: []
trainer:
  accelerator: auto
  devices: 1
  precision: auto
  max_steps: null
  max_epochs: null
logger:
  mode: disabled
  project: ferlab
  entity: null
  group: null
  system_monitor: false
seed: 0
length: 4epochs
batch_size: 8
embedding_size: 4
balance: none
select: accuracy
tta: flip
image_size: null
preprocess:
  align: false
  equalize: false
  median: 0
  gcn: false
landmark_model: null
skip_bad: false
protocol: strict
paper:
  select_on_test: true
  share_subjects: false
  folds: null
folds: null
fold: null
split_seed: 0
refit: false
score_test: true
workers: null
output_dir: broken
