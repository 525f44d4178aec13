# @package _global_
engine:
  _target_: scenarios.ChronoVehicle
  tire_step_size_s: 0.001
  drop_height_m: 1.6
simulation:
  step_size_s: 0.002
