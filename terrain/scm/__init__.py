"""Soil after Bekker, Wong and Janosi: a grid of columns that sink. Importing this loads the settings only."""

from terrain.scm.settings import Scm

__all__ = ["Scm"]
