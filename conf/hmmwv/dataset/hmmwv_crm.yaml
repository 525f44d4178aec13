# @package _global_
defaults:
  - override /terrain: crm
  - override /resolution: published

parts: 100  # its one shard takes hours

dataset:
  _target_: drivers.HmmwvSoilRecipe
  name: hmmwv_crm_2000
  id_prefix: crm2000
  published_seed: 2026061900
  shards: 1
  episodes_per_shard: 2000
  warmup_s: 0.2
