"""Soil after Bekker and Wong, on any ground and among its obstacles."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from scenarios.vehicles.footing.footing import SOIL_NEEDS_CORE
from scenarios.vehicles.footing.rigid import RigidGround
from terrain import Ground, Scm
from terrain.obstacles.field import ObstacleField

if TYPE_CHECKING:  # they load numba
    from scenarios.vehicles.running.support import Support
    from scenarios.vehicles.running.world import Setup


@dataclass(frozen=True)
class ScmSoil(RigidGround):
    terrain: Scm
    HAS_LANES = False
    SINKS_IN = True

    def only_on_core(self) -> Iterator[str]:
        yield SOIL_NEEDS_CORE

    def soils(self, ground: Ground) -> NDArray[np.int8]:
        return self.terrain.soil_map(ground.frictions).numbers

    def _support(self, setup: "Setup", obstacles: ObstacleField | None) -> "Support":
        from scenarios.vehicles.running.soil import SoilSupport

        return SoilSupport(self.terrain, setup.ground, setup.step_s, obstacles)
