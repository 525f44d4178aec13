# @package _global_
# The published spacing. It is fast, and a vehicle slips more and sinks deeper than on the continuum.
terrain:
  spacing_m: 0.08
  depth_m: 0.25
  artificial_viscosity: 0.5
  contact_onset: 0.6
  active_length_m: 1.5
  active_width_m: 0.9
  method: staggered
  free_surface_threshold: 0.0
  active_height_m: null
  tire_markers: round
simulation:
  step_size_s: 0.001
