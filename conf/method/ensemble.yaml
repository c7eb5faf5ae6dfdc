_target_: ferlab.methods.Ensemble
rule: weighted  # vote, average, weighted or learned: the one in best.ckpt. All four are scored.
