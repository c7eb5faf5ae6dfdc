mode: ${oc.env:WANDB_MODE,offline}  # offline, online or disabled
project: ${oc.env:WANDB_PROJECT,ferlab}
entity: null
group: null
system_monitor: false
