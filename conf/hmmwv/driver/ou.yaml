_target_: drivers.OrnsteinUhlenbeck
steering: {mean: 0.0, std: 0.25, time_constant_s: 2.0}
pedal: {mean: 0.25, std: 0.25, time_constant_s: 4.0}
duration_s: 50.0
warmup_s: 2.5
step_s: 0.05  # between draws; the commands are linear in between
