"""The ground that vehicles drive on."""

from terrain.arena import Arena
from terrain.base import Ground, Terrain
from terrain.bumpy import Bumpy
from terrain.crm import Crm
from terrain.flat import Flat
from terrain.heightmap import Heightmap
from terrain.rough import Rough
from terrain.scm import Scm
from terrain.slope import Slope

__all__ = ["Arena", "Bumpy", "Crm", "Flat", "Ground", "Heightmap", "Rough", "Scm", "Slope", "Terrain"]
