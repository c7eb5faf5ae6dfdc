_target_: ferlab.backbones.SpamCnn
width: 64  # of the first stage; the others have 2, 4, 8 and 8 times as many channels
attention: true
dropblock: 0.1  # share of a map to drop; 0 for none
mask_from: x3  # the coarsest level that joins the mask: x1 (3 px) to x4 (22 px); pool for no mask; none for no branch
