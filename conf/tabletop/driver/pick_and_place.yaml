# @package _global_
driver:
  _target_: drivers.Demonstrations
  expert: pick_and_place
  frames: 750  # at most
  settling_frames: 25

scene:
  reward: true
  gripper: true
