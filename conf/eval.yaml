defaults:
  - _self_
  - dataset: null

checkpoint: ???  # a .ckpt file, or a run's folder
split: null  # test, val, train or all. null: the test rows, or without any the rows that are new to the checkpoint
occlusions: [mask, glasses, scarf, hand, object]  # [] for none
corruptions: [blur, noise, low_light, jpeg]  # each mild and strong; [] for none
subsets: null  # a list of samples, or a folder of lists; null looks for the published ones beside the data
against: null  # the folder of another checkpoint's evaluation, to compare with sample by sample
seed: 0  # with a sample's id, decides its occluders and noise

landmarks: null  # dataset, dlib or template; null takes the first that is at hand
landmark_model: null  # dlib's 68-point file; null looks where Debian's libdlib-data puts it
skip_bad: false  # leave out unreadable images and rows, and count them
accelerator: auto  # a GPU if there is one, or cpu
output_dir: null  # null: a folder in outputs/, named after the checkpoint and the data set
