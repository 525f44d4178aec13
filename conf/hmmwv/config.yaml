defaults:
  - collector
  - _self_
  - driver: maneuvers
  - terrain: flat
  - physics: corrected
  - optional soil: unset
  - resolution: null
  - engine: core
  - patches: null
  - obstacles: null
  - sensors: null
  - cameras: null
  - lidar: null
  - randomize: null
  - dataset: null

scene:
  _target_: scenarios.hmmwv.Hmmwv
  terrain: ${terrain}
  engine: ${engine}
  simulation: ${simulation}
  exact_joints: true  # false restores two joint errors that Chrono::Vehicle and the published data have
  # Also: reverse, payload_kg, payload_x_m, payload_y_m, payload_z_m, tire_stiffness_scale, drag_area_m2, shift_time_s,
  # drive_reaction, steering_rate_per_s, steering_lag_s, pedal_lag_s, command_delay_s, lock_differentials, body, end_at

simulation:
  _target_: scenarios.Simulation
  step_size_s: 0.001
  record_step_s: 0.01
  driver_sample_step_s: 0.01
