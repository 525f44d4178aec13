"""The HMMWV on rigid ground."""

from scenarios.hmmwv.scene import Hmmwv

__all__ = ["Hmmwv"]
