# @package _global_
dataset:
  _target_: drivers.TrackedRecipe
scene:
  physics: published  # the set's own vehicle
