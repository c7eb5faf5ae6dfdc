_target_: ferlab.methods.FerAm
amo: true  # search a multiplier for each gate, on the validation rows
lda: true  # replace the last layer by LDA and a softmax, fitted on the training rows
population: 50  # AMO's
generations: 100
