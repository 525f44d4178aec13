_target_: terrain.Arena
number: 104  # the first arena's; 104 is the study's f104
map_count: 1  # so many in a row share the episodes
friction: 0.9
