_target_: ferlab.data.augment.Augmentation
flip: 0.0  # probability
rotate: 0.0  # degrees either way
zoom: 0.0  # share of the side, either way
shift: 0.0  # share of the side, either way
crop: 1.0  # share of the side that the network sees: at random in training, the centre in scoring
cubic: null  # true warps with cubic interpolation, which blurs less than linear
transforms: []  # albumentations transforms by name, applied first
occlusion: null  # probability of a drawn mask, glasses, scarf, hand or object, placed by landmarks
erase: null  # probability of a blank rectangle
