_target_: scenarios.Core
solver: auto  # compiled; or for Chrono to take the steps: direct, sparse_lu or barzilai_borwein
