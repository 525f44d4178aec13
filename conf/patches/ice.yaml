friction: 0.15
coverage: 0.25  # share of the ground
size_m: 10.0
seed: 0
