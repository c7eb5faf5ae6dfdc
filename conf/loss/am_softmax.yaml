_target_: ferlab.losses.AmSoftmax
s: 20.0  # scale of the cosines
m: 0.35  # margin, taken off the true class's cosine
