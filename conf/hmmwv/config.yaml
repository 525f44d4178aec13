defaults:
  - collector
  - _self_
  - driver: maneuvers
  - terrain: flat
  - physics: corrected
  - soil: null
  - resolution: null
  - engine: core
  - patches: null
  - sensors: null
  - randomize: null
  - dataset: null

scene:
  _target_: scenarios.hmmwv.Hmmwv
  terrain: ${terrain}
  engine: ${engine}
  simulation: ${simulation}
  exact_joints: true  # false restores two joint errors that Chrono::Vehicle and the published data have
  # Also: payload_kg, payload_x_m, payload_y_m, payload_z_m, tire_stiffness_scale

simulation:
  _target_: scenarios.Simulation
  step_size_s: 0.001
  record_step_s: 0.01
  driver_sample_step_s: 0.01
