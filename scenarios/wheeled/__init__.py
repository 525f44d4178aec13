"""Two-axle vehicles on TMeasy tires, built from Chrono's JSON files."""

from scenarios.wheeled.choice import Vehicle
from scenarios.wheeled.scene import Wheeled, WheeledOnSoil

__all__ = ["Vehicle", "Wheeled", "WheeledOnSoil"]
