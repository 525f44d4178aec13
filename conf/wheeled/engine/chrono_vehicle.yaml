# @package _global_
engine:
  _target_: scenarios.ChronoVehicle
  tire_step_size_s: 0.0005
  drop_height_m: 0.05  # of the lowest tire
simulation:
  step_size_s: 0.0005  # at longer steps its wheel spin is unstable
