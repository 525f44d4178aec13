"""The robot: its kinematics, its hands and its servo."""
