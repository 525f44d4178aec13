# @package _global_
defaults:
  - override /terrain: bumpy

dataset:
  _target_: drivers.HmmwvRecipe
  name: hmmwv_bumpy_10g
  id_prefix: b10
  published_seed: 2026061200
  shards: 4
  episodes_per_shard: 340
