_target_: drivers.TrackedManeuvers
families:  # weights: the published episode counts
  launch_brake: 240
  coast_down: 160
  step_steer: 280
  pivot_like_turn: 160
  doublet_steer: 240
  sine_steer: 240
  chirp_steer: 200
  steer_brake: 200
  multi_steer: 280
  stop_and_go_straight: 160
warmup_s: 1.0
duration_s_range: null  # [low, high]; unset, the family's
