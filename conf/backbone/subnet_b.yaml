_target_: ferlab.backbones.SubnetB
width: 16  # of the first stage; it doubles after each pool
dropout: 0.5  # after each pool
