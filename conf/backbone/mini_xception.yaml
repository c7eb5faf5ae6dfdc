_target_: ferlab.backbones.MiniXception
