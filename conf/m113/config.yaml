defaults:
  - collector
  - _self_
  - terrain: flat
  - optional soil: unset
  - driver: maneuvers
  - engine: core
  - patches: null
  - obstacles: null
  - sensors: null
  - cameras: null
  - lidar: null
  - randomize: null
  - dataset: null
  - optional physics: unset  # last, so that the user's choice replaces a recipe's

episodes: 100
validation_ratio: 0.15

scene:
  _target_: scenarios.m113.M113
  terrain: ${terrain}
  engine: ${engine}
  simulation: ${simulation}
  # Also: reverse, skid, rolling_resistance, rolling_resistance_nspm, turning_resistance_nms, payload_kg, payload_x_m,
  # payload_y_m, payload_z_m, drag_area_m2, shift_time_s, steering_rate_per_s, steering_lag_s, pedal_lag_s,
  # command_delay_s, body, end_at

simulation:
  _target_: scenarios.Simulation
  step_size_s: 0.002
  record_step_s: 0.02
  driver_sample_step_s: 0.02
