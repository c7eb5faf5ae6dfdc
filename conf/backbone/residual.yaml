_target_: ferlab.backbones.Residual
grid: 24  # side of the map after the stem, whatever the image size
stem: 32
widths: [64, 128, 256]
depths: [1, 1, 1]  # residual convolutions in each stage
dropout: 0.0
strided: 0
pool: max
