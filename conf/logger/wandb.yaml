mode: ${oc.env:WANDB_MODE,offline}  # offline, online or disabled
project: ${oc.env:WANDB_PROJECT,ferlab}
entity: null
group: null  # in a sweep, null is the name of its folder
log_model: null  # true keeps best.ckpt as an artifact
system_monitor: false
