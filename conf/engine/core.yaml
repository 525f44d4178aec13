_target_: scenarios.Core
solver: auto  # direct, sparse_lu or barzilai_borwein
exact_joints: false  # true corrects two joint errors that Chrono::Vehicle and the published data have
