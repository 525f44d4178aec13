_target_: drivers.WorkspaceCoverage
target_steps: 50  # control steps for each target
max_steps: 500
