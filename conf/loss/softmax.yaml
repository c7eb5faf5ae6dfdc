_target_: ferlab.losses.Softmax
smoothing: null  # label smoothing, such as 0.1
