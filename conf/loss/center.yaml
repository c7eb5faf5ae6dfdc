_target_: ferlab.losses.Center
weight: 0.01  # λ
center_lr: 1.0  # α, as in the Island loss paper
