defaults:
  - collector
  - _self_
  - physics: corrected
  - terrain: flat
  - driver: maneuvers
  - engine: core
  - patches: null
  - obstacles: null
  - sensors: null
  - randomize: null
  - dataset: null

episodes: 100
validation_ratio: 0.15

scene:
  _target_: scenarios.m113.M113
  terrain: ${terrain}
  engine: ${engine}
  simulation: ${simulation}
  skid: reference  # as easy as Chrono's shoes skid; or coulomb
  # Also: payload_kg, payload_x_m, payload_y_m, payload_z_m

simulation:
  _target_: scenarios.Simulation
  step_size_s: 0.002
  record_step_s: 0.02
  driver_sample_step_s: 0.02
