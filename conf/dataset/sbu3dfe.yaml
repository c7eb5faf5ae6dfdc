_target_: ferlab.data.readers.sbu3dfe.read
root: ${oc.env:FERLAB_DATA,data}/sbu3dfe
