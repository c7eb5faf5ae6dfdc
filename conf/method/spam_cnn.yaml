_target_: ferlab.methods.SpamCnn
clip: 0.1  # bound on each gradient element; null for none
