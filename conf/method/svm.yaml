_target_: ferlab.methods.Svm
c: 0.001  # the larger, the less regularised
scaling: standard  # of the features: none, center, standard or sqrt
