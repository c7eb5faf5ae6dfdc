_target_: ferlab.data.readers.folder.read
root: ${oc.env:FERLAB_DATA,data}/folder
cropped: null  # true if the images are face crops already, false for whole photos; null lets the detector decide
