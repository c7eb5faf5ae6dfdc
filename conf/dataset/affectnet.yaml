_target_: ferlab.data.readers.affectnet.read
root: ${oc.env:FERLAB_DATA,data}/affectnet
classes: 8  # 8, or 7 without contempt
prefers:  # its test set is balanced, and its training set is far from it
  balance: sample
  select: mean_class_accuracy
