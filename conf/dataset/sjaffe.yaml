_target_: ferlab.data.readers.sjaffe.read
root: ${oc.env:FERLAB_DATA,data}/sjaffe
