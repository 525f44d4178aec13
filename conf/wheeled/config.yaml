defaults:
  - collector
  - _self_
  - vehicle: polaris
  - driver: waypoints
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

vehicle:
  _target_: scenarios.wheeled.Vehicle
  # Chrono's JSON files: your own, or relative to its data/vehicle. Unset, those of the named vehicle.
  file: null
  engine: null
  transmission: null
  tire: null
  rear_tire: null  # unset, the same as a tire that you set

scene:
  _target_: scenarios.wheeled.Wheeled
  vehicle: ${vehicle}
  terrain: ${terrain}
  engine: ${engine}
  simulation: ${simulation}
  exact_joints: true  # false restores two joint errors that Chrono::Vehicle has
  reverse: false  # true adds reverse gear as a fourth command, and the column driver_reverse
  # Also: payload_kg, payload_x_m, payload_y_m, payload_z_m (from the chassis's centre of mass), tire_stiffness_scale,
  # drag_area_m2, shift_time_s, drive_reaction, steering_rate_per_s, steering_lag_s, pedal_lag_s, command_delay_s,
  # lock_differentials, body, end_at

simulation:
  _target_: scenarios.Simulation
  step_size_s: 0.001
  record_step_s: 0.01
  driver_sample_step_s: 0.01
