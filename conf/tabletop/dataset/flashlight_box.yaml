# @package _global_
defaults:
  - override /scene: flashlight_box

dataset:
  _target_: drivers.TabletopRecipe
  name: flashlight_box
