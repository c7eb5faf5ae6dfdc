_target_: ferlab.backbones.Residual
grid: 24  # side of the map after the stem, whatever the image size
stem: 32
widths: [64, 128, 256]
depths: [2, 2, 2]  # residual convolutions in each stage
