"""The robot that pushes: its kinematics, its servo and its joystick."""
