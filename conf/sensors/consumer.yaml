# Of the order of a phone's IMU and receiver. Mounts are in the chassis reference frame. null leaves a sensor out.
imu:
  mount_m: [0.0, 0.0, 0.5]
  accel_noise_mps2_rthz: 2.0e-3
  accel_bias_mps2: 0.05
  accel_walk_mps2_rts: 5.0e-4
  accel_range_mps2: 78.5
  gyro_noise_radps_rthz: 2.0e-4
  gyro_bias_radps: 2.0e-3
  gyro_walk_radps_rts: 2.0e-5
  gyro_range_radps: 8.7
gnss:
  mount_m: [0.0, 0.0, 1.3]
  rate_hz: 5.0
  horizontal_std_m: 1.5
  vertical_std_m: 3.0
  correlation_s: 60.0
  velocity_std_mps: 0.05
  dropout_share: 0.05
  dropout_s: 2.0
encoders:
  counts_per_turn: 96
seed: 0
