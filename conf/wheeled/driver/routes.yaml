_target_: drivers.Routes
duration_s: 120.0  # at most
warmup_s: 0.0
length_m_range: [25.0, 80.0]  # from the start to the goal, as far as the map has room
speed_mps_range: [2.0, 6.0]
turn_radius_m: 10.0  # the route's tightest
