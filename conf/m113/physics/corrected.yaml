# @package _global_
# A real M113. It is the default, except with a recipe or with Chrono's own vehicle.
scene:
  physics: corrected
