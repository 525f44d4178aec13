# @package _global_
driver:
  _target_: drivers.Demonstrations
  expert: push_to_goal
  frames: 750  # at most
  settling_frames: 25

scene:
  reward: true
