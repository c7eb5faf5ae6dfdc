# The affine warps, after changes of light and sharpness.
defaults:
  - affine
  - _self_
transforms:
  - {name: RandomBrightnessContrast, p: 0.5}
  - {name: RandomGamma, p: 0.3}
  - {name: GaussianBlur, sigma_limit: [0.3, 1.0], p: 0.2}
