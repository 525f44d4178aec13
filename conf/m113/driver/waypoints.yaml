_target_: drivers.Waypoints
duration_s: 50.0
warmup_s: 0.0
control_step_s: 0.02
speed_mps_range: [1.0, 6.0]
turn_radius_m: 6.0
lateral_acceleration_mps2: 3.0
steering_gain_m: 4.0
steering_noise: 0.08
pedal_noise: 0.1
noise_time_s: 1.0
