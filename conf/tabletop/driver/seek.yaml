defaults:
  - joystick
  - _self_

seek: 0.8
