_target_: ferlab.methods.Classifier
