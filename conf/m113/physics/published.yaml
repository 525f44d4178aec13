# @package _global_
# Chrono's M113, as in the published data: one gear, steering by the brakes, an easy skid and a drift to the left.
scene:
  physics: published
