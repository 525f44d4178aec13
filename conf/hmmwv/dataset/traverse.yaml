# @package _global_
defaults:
  - override /terrain: arena

dataset:
  _target_: scenarios.TraverseRecipe
  arena: ${terrain.number}
  arenas: ${terrain.map_count}
  shards: 24
  groups_per_shard: 50  # each has 12 routes
