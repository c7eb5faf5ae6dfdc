# Drawn faces, built in. Scores on them show that a set-up works, and say nothing about real faces.
_target_: ferlab.data.readers.demo.read
subjects: 200
images_per_subject: 21
prefers:
  length: 600 steps
