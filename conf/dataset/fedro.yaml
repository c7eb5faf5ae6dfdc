_target_: ferlab.data.readers.fedro.read
root: ${oc.env:FERLAB_DATA,data}/fedro
cropped: null  # true if the images are face crops already, false for whole photos; null lets the detector decide
