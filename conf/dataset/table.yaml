_target_: ferlab.data.readers.table.read
root: ${oc.env:FERLAB_DATA,data}/table
images: null  # the folder that paths start from, relative to the table; null is the table's folder, or images/ in it
classes: null  # the allowed labels or the vote columns, such as [bored,engaged]; null takes them from the table
path_column: null  # null finds a heading such as path, image or filename
label_column: null  # null finds label, emotion, expression or class; "" takes the labels from the votes
subject_column: null  # null finds a heading such as subject, person or participant; "" uses none
split_column: null  # null finds split, usage, set, subset or partition; "" uses none
cropped: null  # true if the images are face crops already, false for whole photos; null lets the detector decide
