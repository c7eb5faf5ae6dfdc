_target_: ferlab.data.readers.rafdb.read
root: ${oc.env:FERLAB_DATA,data}/rafdb
subset: basic  # basic (7 classes) or compound (11)
images: aligned  # aligned (100 x 100 crops) or original (whole photos, with their boxes and five landmarks)
