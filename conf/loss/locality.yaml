_target_: ferlab.losses.LocalityPreserving
weight: 0.003  # λ
neighbours: 20  # k
