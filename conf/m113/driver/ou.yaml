_target_: drivers.OrnsteinUhlenbeck
steering: {mean: 0.0, std: 0.12, time_constant_s: 2.0}  # more would slow it to a crawl
pedal: {mean: 0.4, std: 0.25, time_constant_s: 4.0}
duration_s: 20.0
warmup_s: 1.0
step_s: 0.05  # between draws; the commands are linear in between
