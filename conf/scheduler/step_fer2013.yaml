# Su and Wang on FER2013, in epochs. They give no total.
defaults:
  - step
  - _self_
factor: 0.9
after: 150
every: 8
out_of: 400
