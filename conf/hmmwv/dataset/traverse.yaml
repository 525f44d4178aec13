# @package _global_
defaults:
  - override /terrain: arena

dataset:
  _target_: scenarios.TraverseRecipe
  arena: ${oc.select:terrain.number,0}  # other ground has none, and is refused
  arenas: ${oc.select:terrain.map_count,1}
  shards: 24
  groups_per_shard: 50  # each has 12 routes
