# Su and Wang on CK+, in epochs. They give no total.
defaults:
  - step
  - _self_
factor: 0.8
after: 200
every: 1
out_of: 220
