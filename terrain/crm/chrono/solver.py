"""The step: two evaluations of the rates, each after the markers have taken on the state of the soil around them."""

from collect_base.jit import kernel
from collect_base.vectors import add, cross, dot, store, vector
from terrain.crm.chrono.sweeps import advance_soil, update_markers, wheel_loads
from terrain.crm.particles import Particles, Rows, new_particles
from terrain.crm.solver import ACCELERATION, AXES, CENTRE, NO_WHEELS, SPEED, SPIN, SPIN_UP, Solver


class ChronoSolver(Solver):
    def load(self, moving: Rows, frozen: Rows, boundary: Rows, wheels: int = 0) -> None:
        """`boundary` has the places of the floor's and the walls' markers."""
        self._load(new_particles(moving, frozen, boundary, wheels * len(self._tread.markers_m)), len(moving))

    def step(self, wheels: Rows = NO_WHEELS) -> Rows:
        soil, particles, step_s = self._material, self.particles, self.step_s
        _place_markers(particles, self._tread.markers_m, wheels)
        lists = self._begin_step(2 * self._soil.spacing_m)
        update_markers(soil, particles, lists, particles.states)
        advance_soil(soil, particles, lists, particles.states, particles.midway, step_s / 2)
        update_markers(soil, particles, lists, particles.midway)
        loads = wheel_loads(soil, particles, lists, len(wheels), len(self._tread.markers_m))
        advance_soil(soil, particles, lists, particles.midway, particles.states, step_s)
        _about_centres(loads, wheels)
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
def _about_centres(loads: Rows, wheels: Rows) -> None:
    for number in range(len(wheels)):
        moment_nm = cross(vector(wheels[number, CENTRE]), vector(loads[number]))
        for axis in range(3):
            loads[number, 3 + axis] -= moment_nm[axis]
