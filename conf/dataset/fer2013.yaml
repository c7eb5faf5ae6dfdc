_target_: ferlab.data.readers.fer2013.read
root: ${oc.env:FERLAB_DATA,data}/fer2013
