_target_: terrain.Bumpy
friction: 0.9
length_m: 500.0
width_m: 500.0
height_min_m: -0.6
height_max_m: 0.6
keep_within_fraction: 0.9
map_count: 100
map_seed: 0
roughness: 1.0  # a factor on all heights
path: null  # your copy of NeDM's assets/bumpy_terrain, in place of generated maps
