_target_: drivers.Joystick
noise: ou
theta_per_s: 5.0
sigma: 0.5
minimum_norm: 0.8
deadzone: 0.1
seek: 0.0  # above 0, a script visits one object after another, at this pace
frames_range: [300, 600]
settling_frames: 125
