_target_: ferlab.backbones.SubnetA
width: 32  # of the first stage; it doubles after each pool
dense: 256
dropout: 0.25  # after each pool
dense_dropout: 0.5
