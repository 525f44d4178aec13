"""Chrono's own step, worked out for one assembled system and compiled to straight-line machine code."""
