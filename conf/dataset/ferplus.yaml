_target_: ferlab.data.readers.ferplus.read
root: ${oc.env:FERLAB_DATA,data}/ferplus
rule: majority  # how votes become a label, and which images are kept: majority, plurality or distribution
fer2013: null  # FER2013's csv or its folder; null looks in the fer2013 folder beside the root
