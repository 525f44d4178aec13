# @package _global_
# The published soil. Its boxes reach only half a metre below the axles, so the lower half of the bed stays frozen.
terrain:
  method: chrono
  spacing_m: 0.08
  depth_m: 0.25
  artificial_viscosity: 0.5
  free_surface_threshold: 2.0
  active_length_m: 1.3
  active_width_m: 0.8
  active_height_m: 1.0
  tire_markers: staircase
simulation:
  step_size_s: 0.0005
