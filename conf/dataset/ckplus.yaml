_target_: ferlab.data.readers.ckplus.read
root: ${oc.env:FERLAB_DATA,data}/ckplus
last_frames: 3  # how many frames at the end of each labelled sequence show its emotion
neutral: null  # true adds each labelled sequence's first frame; null keeps what a repackaged copy has, false drops it
