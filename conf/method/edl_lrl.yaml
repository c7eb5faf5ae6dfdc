_target_: ferlab.methods.EdlLrl
lambda1: auto  # ridge; auto chooses it inside the training rows
scaling: auto  # of the features: none, center, standard or sqrt; auto chooses among the last three
lambda2: 0.01  # weight of the groups' nuclear norms
n_groups: 5
tol: 0.0001  # on ADMM's primal and dual residuals, per root sample
