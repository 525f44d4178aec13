defaults:
  - collector
  - _self_
  - physics: corrected
  - driver: joystick
  - scene: flashlight_box
  - cameras: all
  - sensors: null
  - randomize: null
  - dataset: null

episodes: 4
validation_ratio: 0.15

scene:
  _target_: scenarios.tabletop.Tabletop
  simulation: ${simulation}
  cameras: ${cameras}
  contact: penalty  # or constraint, which is 30 times as stiff, without beams
  force_limit_n: 20.0  # the robot yields to more; null lets it crush things, as the published one can
  gripper: false  # two more actions: the wrist's yaw, and a grip
  grip_force_n: 40.0  # of each finger
  fixtures: []  # as in {kind: wall, x_m: 0.3, y_m: 0.7, size_m: [0.02, 0.3, 0.06]}, or a ramp
  frictions: []  # as in {between: [gripper, can], friction: 1.2}
  reward: false  # add a column for pushing one object to a goal
  variation:  # a spread of 0.1 is a factor between 0.9 and 1.1
    friction: 0.3
    friction_spread: 0.1
    mass_scale: 1.0
    mass_spread: 0.1
    shift_m: 0.02
    largest_speed_mps: 0.05
    static_excess: 0.25  # static friction is a quarter more than the kinetic one above
    static_excess_spread: 0.4
    rolling_resistance_m: 2.0e-4
    restitution: 0.1
    stiffness_npm: 3.0e+5  # of each point of contact

simulation:
  _target_: scenarios.Simulation
  step_size_s: 0.001
  record_step_s: 0.04
  driver_sample_step_s: 0.04
