"""Step a set of particles through time."""

import numba
import numpy as np

from collect_base.jit import kernel
from collect_base.vectors import add, cross, dot, store, vector
from terrain.crm.lanes import LANES
from terrain.crm.neighbours import Lists, find_neighbours
from terrain.crm.particles import Particles, Rows, Singles, new_particles
from terrain.crm.physics import material_of
from terrain.crm.settings import Crm
from terrain.crm.sweeps import advance_soil, lists_hold, update_markers, wheel_loads

# A wheel's row. `AXES` is its rotation matrix, whose y axis is the axle.
CENTRE, AXES, SPEED = slice(0, 3), slice(3, 12), slice(12, 15)
SPIN, ACCELERATION, SPIN_UP = slice(15, 18), slice(18, 21), slice(21, 24)
WHEEL_ROW = 24
NO_WHEELS = np.zeros((0, WHEEL_ROW))
# Threads take tasks as they become free, because blocks differ in cost, and cores in speed.
_BLOCKS_PER_TASK = 16


class Solver:
    """Explicit midpoint steps. `tire_m` has the markers of one wheel, in its own frame."""

    def __init__(self, soil: Crm, step_s: float, tire_m: Rows | None = None) -> None:
        self._soil, self._material, self._step_s = soil, material_of(soil), step_s
        self._tire_m = np.zeros((0, 3)) if tire_m is None else tire_m
        self._lists = Lists(np.empty((0, 48, LANES), np.int32), np.empty(0, np.int32), np.empty((4, 0), np.float32))
        self.particle_steps = 0

    def load(self, moving: Rows, frozen: Rows, walls_m: Rows, wheels: int = 0) -> None:
        """Replace the particles."""
        self._particles = new_particles(moving, frozen, walls_m, wheels * len(self._tire_m))
        self._moving_count, self._list_steps_left = len(moving), 0
        numba.set_parallel_chunksize(_BLOCKS_PER_TASK)

    @property
    def moving(self) -> Singles:
        """The live state of the particles that move."""
        return self._particles.states[: self._moving_count]

    def step(self, wheels: Rows = NO_WHEELS) -> Rows:
        """Returns the soil's force on each wheel during the step, and its moment about the wheel's centre."""
        soil, particles, step_s = self._material, self._particles, self._step_s
        _place_markers(particles, self._tire_m, wheels)
        if not (self._list_steps_left and lists_hold(particles, self._lists, step_s)):
            self._list_steps_left = self._soil.list_steps
            horizon_s = self._list_steps_left * step_s
            self._lists = find_neighbours(particles, self._soil.spacing_m, horizon_s, self._lists.numbers)
        self._list_steps_left -= 1
        self.particle_steps += len(self.moving)

        update_markers(soil, particles, self._lists, particles.states, 0.0)
        advance_soil(soil, particles, self._lists, particles.states, particles.midway, step_s / 2)
        update_markers(soil, particles, self._lists, particles.midway, step_s / 2)
        loads = wheel_loads(soil, particles, self._lists, len(wheels), len(self._tire_m))
        advance_soil(soil, particles, self._lists, particles.midway, particles.states, step_s)
        _about_centres(loads, wheels, step_s / 2)
        return loads


@kernel
def _place_markers(particles: Particles, tire_m: Rows, wheels: Rows) -> None:
    for number in range(len(wheels)):
        wheel, first = wheels[number], particles.first_wheel - particles.first_wall + number * len(tire_m)
        centre, speed, acceleration = vector(wheel[CENTRE]), vector(wheel[SPEED]), vector(wheel[ACCELERATION])
        spin, spin_up, axes = vector(wheel[SPIN]), vector(wheel[SPIN_UP]), wheel[AXES]
        top, middle, bottom = vector(axes), vector(axes[3:]), vector(axes[6:])
        for k in range(len(tire_m)):
            local = tire_m[k, 0], tire_m[k, 1], tire_m[k, 2]
            arm = dot(top, local), dot(middle, local), dot(bottom, local)
            swing = cross(spin, arm)
            turning = add(cross(spin, swing), cross(spin_up, arm))
            store(particles.motion[first + k], (*add(centre, arm), *add(speed, swing), *add(acceleration, turning)))


@kernel
def _about_centres(loads: Rows, wheels: Rows, ahead_s: float) -> None:
    for number in range(len(wheels)):
        centre_m = wheels[number, CENTRE] + ahead_s * wheels[number, SPEED]
        moment_nm = cross(vector(centre_m), vector(loads[number]))
        for axis in range(3):
            loads[number, 3 + axis] -= moment_nm[axis]
