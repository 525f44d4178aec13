# @package _global_
# For traction that is nearer still to the continuum's.
terrain:
  spacing_m: 0.02667
  depth_m: 0.2933
  artificial_viscosity: 1.0
  contact_onset: 0.05
  active_length_m: 1.5
  active_width_m: 0.9
  method: staggered
  free_surface_threshold: 0.0
  active_height_m: null
  tire_markers: round
simulation:
  step_size_s: 0.000625
