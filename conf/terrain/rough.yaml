_target_: terrain.Rough
iso_class: C  # from A, a good road, to H
friction: 0.9
length_m: 500.0
width_m: 500.0
keep_within_fraction: 0.9
map_count: 100
map_seed: 0
roughness: 1.0  # a factor on all heights
