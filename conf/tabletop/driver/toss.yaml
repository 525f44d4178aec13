_target_: drivers.Toss
frames: 50
speed_mps: 1.2  # the most; the least is half of it
spin_radps: 6.0
