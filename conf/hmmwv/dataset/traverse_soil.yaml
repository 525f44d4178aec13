# @package _global_
defaults:
  - /terrain@terrain.under: arena
  - override /terrain: crm
  - override /resolution: published

parts: 10  # each shard takes hours

dataset:
  _target_: scenarios.TraverseRecipe
  arena: ${terrain.under.number}
  arenas: ${terrain.under.map_count}
  shards: 24
  groups_per_shard: 50  # each has 12 routes
