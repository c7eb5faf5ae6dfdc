# The defaults are the cosine-loss paper's recipe. The command line wins over an experiment, and that over what a
# data set `prefers`.
defaults:
  - _self_
  - method: classifier
  - dataset: demo
  - backbone: mini_xception
  - loss: cosine
  - optimizer: adam
  - scheduler: plateau
  - augment: affine
  - trainer: default
  - logger: wandb
  - experiment: null

seed: 0
length: ${oc.select:dataset.prefers.length,10000 steps}  # or "N epochs"; trainer.max_steps or max_epochs replaces it
batch_size: 128
embedding_size: 128  # the layer between backbone and head; null for none
balance: ${oc.select:dataset.prefers.balance,none}  # none, sample (draw classes evenly) or weight (weigh the loss)
select: ${oc.select:dataset.prefers.select,accuracy}  # or mean_class_accuracy, macro_f1, loss: picks best.ckpt
tta: flip  # none, flip, ten_crop or zoom; scored beside the single view
members: {}  # for method=ensemble: backbones to train, by name
checkpoints: []  # for method=ensemble: finished checkpoints or run folders to fuse

image_size: null  # null: the data set's own, or 100 where it has none
preprocess:
  align: false  # on both eyes and the mouth centre; needs landmarks
  equalize: false  # histogram equalisation
  median: 0  # side of the median filter; 0 for none
  gcn: false  # global contrast normalisation, in place of scaling to [0, 1]
landmarks: null  # for FER-AM and occlusion: dataset, dlib or template; null takes the first that is at hand
landmark_model: null  # dlib's 68-point file; null looks where Debian's libdlib-data puts it
skip_bad: false  # leave out unreadable images and rows, and count them

train_on: {}  # train_on=[rafdb,affectnet] trains on those and tests on `dataset`
protocol: strict  # or paper
paper:  # the published procedure, which protocol=paper follows
  select_on_test: true
  share_subjects: false
  folds: null
folds: null  # null: the data set's own split, or 10 folds where it has none and subjects are known
fold: null  # run only this one, counting from 0
split_seed: 0
refit: false  # once validation has chosen the epoch, train again on training and validation rows
score_test: true  # false while tuning; the same command with true then scores the same model

workers: null  # processes that load batches; null: none, unless a GPU is fed from the host
output_dir: null  # null: a folder in outputs/, named after the run

hydra:
  job:
    name: ferlab train
  help:
    template: |
      Usage: ferlab train [-m] [--variant "key=value ..."] [--config-dir FOLDER] [--import MODULE] [--cfg job] [key=value ...]

      Trains a run, resumes it, or shows its result. With -m, sweeps over comma-separated values.
      Each --variant adds jobs with other changes to the same sweep. A sweep's jobs run side by side, and it also takes
      jobs_per_gpu=N, hydra.launcher.n_jobs=N and hydra/launcher=submitit_slurm.

      == Choices (group=option) ==

      $APP_CONFIG_GROUPS
      == Settings (key=value) ==

      $CONFIG
