# @package _global_
defaults:
  - override /scene: fea_flashlight

dataset:
  _target_: drivers.TabletopRecipe
  name: fea_flashlight
