defaults:
  - collector
  - _self_
  - physics: corrected
  - driver: uniform
  - engine: core
  - sensors: null
  - randomize: null
  - dataset: null

episodes: 256
validation_ratio: 0.15

scene:
  _target_: scenarios.arm.Arm
  engine: ${engine}
  simulation: ${simulation}
  # Also: stiffness_scale, damping_scale

simulation:
  _target_: scenarios.Simulation
  step_size_s: 0.0005
  record_step_s: 0.02
  driver_sample_step_s: 0.02
