"""Cameras and lidar out of doors. Rays give the truth, and the renderer the colours."""
