"""Staggered steps, with walls that soil feels only where it touches them."""
