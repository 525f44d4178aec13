# @package _global_
# For soil whose traction is near the continuum's. The bed is as thick as at the default spacing.
terrain:
  spacing_m: 0.02667
  depth_m: 0.2933
  contact_onset: 0.1
simulation:
  step_size_s: 0.000625
