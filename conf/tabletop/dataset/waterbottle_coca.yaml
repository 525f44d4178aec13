# @package _global_
defaults:
  - override /scene: waterbottle_coca

dataset:
  _target_: drivers.TabletopRecipe
  name: waterbottle_coca
