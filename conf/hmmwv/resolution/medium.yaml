# @package _global_
# The default. Name it to have this soil with a recipe, or with physics=published.
terrain:
  spacing_m: 0.04
  depth_m: 0.28
  artificial_viscosity: 1.0
  contact_onset: 0.05
  active_length_m: 1.2
  active_width_m: 0.7
  method: staggered
  free_surface_threshold: 0.0
  active_height_m: null
  tire_markers: round
simulation:
  step_size_s: 0.001
