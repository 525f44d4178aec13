# @package _global_
# To extend the published data: Chrono's two joint errors, at the step that meets its traces.
scene:
  exact_joints: false
simulation:
  step_size_s: 0.001
