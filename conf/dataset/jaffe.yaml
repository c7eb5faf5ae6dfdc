_target_: ferlab.data.readers.jaffe.read
root: ${oc.env:FERLAB_DATA,data}/jaffe
labels: posed  # posed (7 classes, from the file names) or rated (6 classes and distributions, from the README)
