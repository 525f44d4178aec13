# @package _global_
defaults:
  - override /scene: flashlight_coca

dataset:
  _target_: drivers.TabletopRecipe
  name: flashlight_coca
