# Of the order of a tactical-grade IMU and an RTK receiver.
defaults:
  - consumer
  - _self_

imu:
  accel_noise_mps2_rthz: 3.0e-4
  accel_bias_mps2: 2.0e-3
  accel_walk_mps2_rts: 2.0e-5
  gyro_noise_radps_rthz: 3.0e-5
  gyro_bias_radps: 2.0e-5
  gyro_walk_radps_rts: 3.0e-7
gnss:
  rate_hz: 10.0
  horizontal_std_m: 0.015
  vertical_std_m: 0.03
  correlation_s: 10.0
  velocity_std_mps: 0.02
  dropout_share: 0.01
encoders:
  counts_per_turn: 4096
