"""What moves the robot: the joystick, a script that seeks contact, and experts for two tasks."""
