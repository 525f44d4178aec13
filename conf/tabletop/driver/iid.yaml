defaults:
  - joystick
  - _self_

noise: iid
