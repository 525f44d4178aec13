format: png  # or jpeg
views:
  front:  # above the front of the roof, unless you give position_m and look_at_m
    width_px: 256
    height_px: 256
    field_of_view_deg: 80.0
    rate_hz: 10.0
