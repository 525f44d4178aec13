"""Engines, torque converters and gearboxes: what their files say, and their kernels."""
