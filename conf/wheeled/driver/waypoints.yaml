_target_: drivers.Waypoints
duration_s: 50.0
warmup_s: 0.0
control_step_s: 0.05
speed_mps_range: null  # [low, high]; unset, from the top speed, and 3 to 14 at most
turn_radius_m: null  # the path's tightest; unset, twice the vehicle's own
lateral_acceleration_mps2: 3.0  # slows it in turns
steering_gain_m: null  # the steering for a curvature of 1/m; unset, from wheelbase and steering lock
steering_noise: 0.08  # standard deviations of the exploration noise
pedal_noise: 0.1
noise_time_s: 1.0
