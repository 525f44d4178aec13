"""The bed as Chrono 10 keeps it, and so as the published data has it."""

import math

import numpy as np
from numpy.typing import NDArray

from collect_base.jit import kernel
from terrain.crm.bed import HALO, TRAVEL
from terrain.crm.boxes import MOVING, Boxes
from terrain.crm.floor import Floor
from terrain.crm.midpoint.bed import MidpointBed
from terrain.crm.particles import VELOCITY, Particles, Rows
from terrain.crm.settings import ACTIVE_DELAY_S, BOUNDARY_LAYERS

_STEPS_PER_CHOICE = 4
# In spacings: how far a wheel may rise or sink before the solver is loaded anew
_BOUNCE = 0.4


class ChronoBed(MidpointBed):
    """The boxes lie along the world's axes, and may have a top and a bottom. Soil that leaves them stops where it is,
    even in the air. The wheels feel the soil one step late.
    """

    def __init__(self, floor: Floor, step_s: float, tire_m: Rows) -> None:
        super().__init__(floor, step_s, tire_m)
        self._steps, self._has_chosen = 0, False
        self._late_loads, self._box_heights_m = np.zeros((0, 6)), np.zeros(1)

    def step(self, wheels: Rows) -> Rows:
        if np.abs(wheels[:, 2] - self._box_heights_m).max() > _BOUNCE * self.soil.spacing_m:
            self.rest()
        return super().step(wheels)

    def _step(self, wheels: Rows) -> Rows:
        if self._steps % _STEPS_PER_CHOICE == 0 or not self._has_chosen:
            _choose_awake(self.solver.particles, wheels, self._half_m())
        loads, self._late_loads = self._late_loads, self.solver.step(wheels)
        self._steps, self._has_chosen = self._steps + 1, True
        return loads if len(loads) else np.zeros_like(self._late_loads)

    def _half_m(self) -> tuple[float, float, float]:
        height_m = None if self._steps * self.step_s < ACTIVE_DELAY_S else self.soil.active_height_m
        return self.soil.active_length_m / 2, self.soil.active_width_m / 2, (height_m or math.inf) / 2

    def _boxes(self, wheels: Rows, centres_m: Rows) -> Boxes:
        """They hold all soil that may wake before the next move."""
        self._box_heights_m, self._has_chosen, spacing_m = centres_m[:, 2], False, self.soil.spacing_m
        x_m, y_m, z_m = np.add(self._half_m(), np.multiply((TRAVEL / 2, TRAVEL / 2, _BOUNCE), spacing_m)).tolist()
        return Boxes(centres_m, np.tile([0.0, 1.0], (len(wheels), 1)), (x_m, y_m, z_m), HALO * spacing_m)

    def _freeze(self, roles: NDArray[np.int8], floor_m: Rows) -> None:
        self.tiles.soil[roles != MOVING, VELOCITY] = 0

    def _is_lost(self, heights_m: Rows) -> NDArray[np.bool_]:
        """Also what flies out of Chrono's computational domain."""
        ceiling_m = (self.soil.lattice[2] - 1 + 2 * BOUNDARY_LAYERS) * self.soil.spacing_m
        return super()._is_lost(heights_m) | (heights_m > ceiling_m)


@kernel
def _choose_awake(particles: Particles, wheels: Rows, half_m: tuple[float, float, float]) -> None:
    for number in range(particles.first_frozen):
        x_m, y_m, z_m = particles.states[number, 0], particles.states[number, 1], particles.states[number, 2]
        inside = False
        for wheel in range(len(wheels)):
            along = abs(x_m - wheels[wheel, 0]) <= half_m[0] and abs(y_m - wheels[wheel, 1]) <= half_m[1]
            inside |= along and abs(z_m - wheels[wheel, 2]) <= half_m[2]
        if particles.awake[number] and not inside:
            particles.states[number, VELOCITY] = 0
            particles.midway[number] = particles.states[number]
        particles.awake[number] = inside
