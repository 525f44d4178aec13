# The view of NeDM's traversal study. Nothing in it moves but the vehicle, so it is taken seldom.
views:
  overhead:
    mount: world
    position_m: [0.0, 0.0, 110.0]
    look_at_m: [0.0, 0.0, 0.0]
    width_px: 1024
    height_px: 1024
    field_of_view_deg: 47.0
    rate_hz: 0.1
    range_m: 150.0
