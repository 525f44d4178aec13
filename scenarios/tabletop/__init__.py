"""A robot that pushes objects on a table, with cameras: the DreamerBench scenes."""

from scenarios.tabletop.scene import SETTLING_FILE, Tabletop

__all__ = ["SETTLING_FILE", "Tabletop"]
