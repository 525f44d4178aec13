_target_: drivers.HmmwvManeuvers
families:  # weights
  multi_steer: 0.30
  sustained_turn: 0.20
  sine_steer: 0.15
  chirp_steer: 0.15
  doublet_steer: 0.10
  steer_brake: 0.10
  launch_brake: 0.0
bands: [low, medium, fast, mixed]
warmup_s: 2.5
duration_s_range: null  # [low, high]; unset, the band's
