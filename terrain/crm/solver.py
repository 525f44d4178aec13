"""Step a set of particles through time."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numba
import numpy as np

from collect_base.eights import LANES
from terrain.crm.neighbours import Lists, find_neighbours, lists_hold
from terrain.crm.particles import Particles, Rows, Singles
from terrain.crm.physics import material_of
from terrain.crm.settings import Crm

# A wheel's row. `AXES` is its rotation matrix, whose y axis is the axle.
CENTRE, AXES, SPEED = slice(0, 3), slice(3, 12), slice(12, 15)
SPIN, ACCELERATION, SPIN_UP = slice(15, 18), slice(18, 21), slice(21, 24)
WHEEL_ROW = 24
NO_WHEELS = np.zeros((0, WHEEL_ROW))
# Threads take tasks as they become free, because blocks differ in cost, and cores in speed.
_BLOCKS_PER_TASK = 16


class Tread(NamedTuple):
    """A wheel's shape: a cylinder about its y axis, with so many radial blades of this height and width.

    Chrono's method takes the markers in place of that.
    """

    radius_m: float = 0.0
    width_m: float = 0.0
    grousers: int = 0
    grouser_m: float = 0.0
    grouser_width_m: float = 0.0
    markers_m: Rows = np.zeros((0, 3))


NO_TREAD = Tread()


class Solver(ABC):
    particles: Particles

    def __init__(self, soil: Crm, step_s: float, tread: Tread = NO_TREAD) -> None:
        self._soil, self._material, self.step_s, self._tread = soil, material_of(soil), float(step_s), tread
        self._lists = Lists(np.empty((0, 48, LANES), np.int32), np.empty(0, np.int32), np.empty((4, 0), np.float32))
        self.particle_steps = 0

    @abstractmethod
    def load(self, moving: Rows, frozen: Rows, boundary: Rows, wheels: int = 0) -> None:
        """Replace the particles. Each method has its own way to describe the floor."""

    @property
    def moving(self) -> Singles:
        """The live state of the particles that move."""
        return self.particles.states[: self._moving_count]

    @abstractmethod
    def step(self, wheels: Rows = NO_WHEELS) -> Rows:
        """Returns the soil's force on each wheel during the step, and its moment about the wheel's centre."""

    def _load(self, particles: Particles, moving_count: int) -> None:
        self.particles, self._moving_count, self._list_steps_left = particles, moving_count, 0
        numba.set_parallel_chunksize(_BLOCKS_PER_TASK)

    def _begin_step(self, support_m: float, leeway_m: float = 0.0) -> Lists:
        """Lists of all pairs within the support, unless a particle has strayed by up to the leeway."""
        if not (self._list_steps_left and lists_hold(self.particles, self._lists, self.step_s, leeway_m)):
            self._list_steps_left = self._soil.list_steps
            horizon_s = self._list_steps_left * self.step_s
            self._lists = find_neighbours(self.particles, support_m / 2, horizon_s, self._lists.numbers)
        self._list_steps_left -= 1
        self.particle_steps += self._moving_count
        return self._lists
