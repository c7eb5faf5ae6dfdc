_target_: ferlab.losses.Softmax
