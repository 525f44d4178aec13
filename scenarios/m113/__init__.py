"""The M113 with its arm locked at home."""

from scenarios.m113.scene import M113

__all__ = ["M113"]
