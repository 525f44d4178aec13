_target_: terrain.Flat
friction: 0.9
