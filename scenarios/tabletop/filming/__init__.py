"""Cameras, looks and pictures. None of it reaches the physics."""
