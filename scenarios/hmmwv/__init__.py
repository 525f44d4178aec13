"""The HMMWV on rigid ground."""

from scenarios.hmmwv.scene import Hmmwv
from scenarios.hmmwv.soil_scene import HmmwvOnSoil

__all__ = ["Hmmwv", "HmmwvOnSoil"]
