_target_: drivers.Waypoints
duration_s: 50.0
warmup_s: 0.0
control_step_s: 0.05
speed_mps_range: [3.0, 14.0]
turn_radius_m: 14.0  # the path's tightest
lateral_acceleration_mps2: 3.0  # slows it in turns
steering_gain_m: 8.0  # the steering for a curvature of 1/m
steering_noise: 0.08  # standard deviations of the exploration noise
pedal_noise: 0.1
noise_time_s: 1.0
