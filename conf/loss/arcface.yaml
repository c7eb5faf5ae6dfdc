_target_: ferlab.losses.ArcFace
s: 20.0  # scale of the cosines
m: 0.2  # margin in radians, added to the true class's angle
