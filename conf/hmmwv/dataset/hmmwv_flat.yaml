# @package _global_
defaults:
  - override /terrain: flat

dataset:
  _target_: drivers.HmmwvRecipe
  name: hmmwv_tire_rigid_300g
  id_prefix: t300
  published_seed: 2026061300
  shards: 128
  episodes_per_shard: 256
