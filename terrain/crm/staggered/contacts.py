"""Where particles touch the wheels.

A wheel's markers give its shape and nothing else. Their smoothed density is a half at the surface of a thick wall, and
falls off outside. So that density and its gradient tell a particle's gap and the normal, for any shape.
"""

import math
from typing import NamedTuple

import numpy as np

from collect_base.jit import inline, kernel
from collect_base.vectors import ZERO, Vector, add, cross, dot, norm, scale, store, subtract, vector
from terrain.crm.lanes import LANES, bits, read_rows
from terrain.crm.particles import Integers, Particles, Rows, Singles
from terrain.crm.physics import LATTICE_SUM, Material, smoothing
from terrain.crm.settings import Crm
from terrain.crm.solver import AXES, CENTRE, SPEED, SPIN
from terrain.crm.staggered.laws import grip, traction

# A contact's row is its particle, its wheel, and the arm from the wheel's centre. `walls` has its `touch`.
CONTACT_ROW = 5
_TOUCH = 4
# The markers' density at a particle that continues their lattice: it has 1, 4 and 4 of them for neighbours.
_AT_CONTACT = (1 + 4 * (2 - math.sqrt(2)) ** 3 + 4 * (2 - math.sqrt(3)) ** 3) / LATTICE_SUM
# In spacings beyond the outermost markers: where a particle just touches, and a little to spare
_NEAR = 1.05


class Tire(NamedTuple):
    """The markers, sorted into cubes as wide as the kernel's support. Only soil within the cylinder can touch."""

    markers_m: Rows
    starts: Integers
    corner_m: Vector
    cubes: tuple[int, int, int]
    radius_m: float
    half_width_m: float


def tire_of(markers_m: Rows, soil: Crm) -> Tire:
    spacing_m, near_m = soil.spacing_m, (_NEAR + soil.contact_onset * 2 / 3) * soil.spacing_m
    radius_m = np.hypot(markers_m[:, 0], markers_m[:, 2]).max(initial=0) + near_m
    half_width_m = np.abs(markers_m[:, 1]).max(initial=0) + near_m
    # With a spare cube all round, so that the search needs no bounds.
    corner_m = -np.array([radius_m, half_width_m, radius_m]) - 3 * spacing_m
    x, y, z = np.ceil(-corner_m / spacing_m).astype(int).tolist()
    homes = np.ravel_multi_index(tuple(((markers_m - corner_m) // (2 * spacing_m)).astype(int).T), (x, y, z))
    order = homes.argsort(kind="stable")
    starts = np.searchsorted(homes[order], np.arange(x * y * z + 1)).astype(np.int32)
    return Tire(markers_m[order], starts, tuple(corner_m.tolist()), (x, y, z), float(radius_m), float(half_width_m))


@kernel
def find_contacts(
    soil: Material, particles: Particles, tire: Tire, wheels: Rows, walls: Singles, contacts: Rows
) -> int:
    """Fill in the `touch` of the particles that touch a wheel, and list them. Returns their number."""
    count = 0
    for first in range(0, particles.first_frozen, LANES):
        own, taken = read_rows(particles.states, first), 0
        for number in range(len(wheels)):
            wheel = wheels[number]
            x, y, z = own[0] - wheel[0], own[1] - wheel[1], own[2] - wheel[2]
            across = x * wheel[AXES.start + 1] + y * wheel[AXES.start + 4] + z * wheel[AXES.start + 7]
            near = bits(x * x + y * y + z * z - across * across < tire.radius_m**2)
            near &= bits(across * across < tire.half_width_m**2) & ~taken
            for lane in range(LANES if near else 0):
                particle = first + lane
                if near >> lane & 1 and particles.real[particle]:
                    contacts[count, 0], contacts[count, 1] = particle, number
                    if _touches(
                        soil, particles.states[particle], tire, wheel, walls[_TOUCH:, particle], contacts[count]
                    ):
                        count, taken = count + 1, taken | 1 << lane
    return count


@inline
def _touches(soil: Material, state: Singles, tire: Tire, wheel: Rows, touch: Singles, contact: Rows) -> bool:
    offset_m, axes = subtract(vector(state), vector(wheel[CENTRE])), wheel[AXES]
    top, middle, bottom = vector(axes), vector(axes[3:]), vector(axes[6:])
    local_m = add(add(scale(offset_m[0], top), scale(offset_m[1], middle)), scale(offset_m[2], bottom))
    density, gradient = _marker_density(soil, tire, local_m)
    gap_m = soil.spacing_m / 2 + (_AT_CONTACT - density) / norm(gradient)
    # With two thirds of the onset outside the surface, coarse soil sinks more nearly as fine soil does.
    share, per_m = grip(soil.spacing_m, gap_m, 0.5 - soil.contact_onset / 3, soil.contact_onset)
    if not share > 0:
        return False
    inward = scale(1 / norm(gradient), (dot(top, gradient), dot(middle, gradient), dot(bottom, gradient)))
    arm_m = add(offset_m, scale(max(gap_m, 0.0), inward))
    store(touch, (*scale(per_m, inward), *add(vector(wheel[SPEED]), cross(vector(wheel[SPIN]), arm_m)), share))
    store(contact[2:], arm_m)
    return True


@inline
def _marker_density(soil: Material, tire: Tire, point_m: Vector) -> tuple[float, Vector]:
    x, y, z = scale(0.5 / soil.spacing_m, subtract(point_m, tire.corner_m))
    density, gradient = 0.0, ZERO
    for i in range(int(x) - 1, int(x) + 2):
        for j in range(int(y) - 1, int(y) + 2):
            cube = (i * tire.cubes[1] + j) * tire.cubes[2] + int(z)
            for marker in range(tire.starts[cube - 1], tire.starts[cube + 2]):
                offset_m = subtract(point_m, vector(tire.markers_m[marker]))
                if dot(offset_m, offset_m) < 4 * soil.spacing_m**2:
                    weight, factor = smoothing(soil, dot(offset_m, offset_m))
                    density, gradient = density + weight / LATTICE_SUM, add(gradient, scale(factor, offset_m))
    return density, gradient


@kernel
def release_contacts(soil: Material, acting: Singles, walls: Singles, contacts: Rows, wheels: int) -> Rows:
    """Clear their `touch`. Returns the soil's force on each wheel, and its moment about the wheel's centre."""
    loads = np.zeros((wheels, 6))
    for k in range(len(contacts)):
        particle, load = int(contacts[k, 0]), loads[int(contacts[k, 1])]
        stress = vector(acting[particle, 3:]) + vector(acting[particle, 6:])
        force_n = scale(-soil.mass_kg / soil.density_kgpm3, traction(stress, vector(walls[_TOUCH:, particle])))
        moment_nm = cross(vector(contacts[k, 2:]), force_n)
        store(load, add(vector(load), force_n) + add(vector(load[3:]), moment_nm))
        walls[_TOUCH:, particle] = 0
    return loads
