_target_: ferlab.backbones.SmallTrunk
width: 64
