_target_: ferlab.losses.Kl
