size_px: 256
format: png  # or jpeg, for the three views
splat:
  full_force_n: 10.0
  smallest_radius_px: 3.0
  largest_radius_px: 12.0
  depth_scale_m: 1.0
  nearest_m: 0.05
