# @package _global_
episodes: 2  # each takes minutes
engine:
  _target_: scenarios.ChronoVehicle
  drop_height_m: 0.9
simulation:
  step_size_s: 0.0005
scene:
  physics: published
