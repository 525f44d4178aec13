_target_: scenarios.Core
solver: auto  # direct, sparse_lu or barzilai_borwein
