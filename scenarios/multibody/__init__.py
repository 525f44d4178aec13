"""Assembling and stepping Chrono systems."""
