_target_: ferlab.backbones.Lbp
grid: 4  # cells along each side, with 59 bins each
radius: 2  # pixels
