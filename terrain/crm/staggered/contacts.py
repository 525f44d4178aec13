"""Where particles touch the wheels. A particle counts as a ball that is one spacing across."""

import math

import numpy as np

from collect_base.eights import LANES, bits, read_rows
from collect_base.jit import inline, kernel
from collect_base.vectors import (
    ZERO,
    Vector,
    add,
    along,
    cross,
    dot,
    norm,
    planar_norm,
    scale,
    store,
    subtract,
    unit,
    vector,
)
from terrain.crm.neighbours import Lists
from terrain.crm.particles import Particles, Rows, Singles
from terrain.crm.physics import Material, pressure_of
from terrain.crm.solver import AXES, CENTRE, SPEED, SPIN, Tread
from terrain.crm.staggered.dragging import finish_dragging
from terrain.crm.staggered.laws import TOUCH, grip, traction

# A contact's row is its particle, its wheel, the arm from the wheel's centre, and what `dragging` adds.
# `walls` has its `touch`.
CONTACT_ROW = 9
# In spacings. A pressed particle would chatter across a short onset, so its own is longer.
_ONSET_PER_STRAIN, _WIDEST_ONSET = 4.0, 0.6


@kernel
def find_contacts(
    soil: Material, particles: Particles, tread: Tread, wheels: Rows, walls: Singles, contacts: Rows
) -> int:
    """Fill in the `touch` of the particles that touch a wheel, and list them. Returns their number."""
    count, near_m = 0, (0.5 + max(soil.contact_onset, _WIDEST_ONSET)) * soil.spacing_m
    radius_m, half_width_m = tread.radius_m + tread.grouser_m + near_m, tread.width_m / 2 + near_m
    for first in range(0, particles.first_frozen, LANES):
        own, taken = read_rows(particles.states, first), 0
        for number in range(len(wheels)):
            wheel = wheels[number]
            x, y, z = own[0] - wheel[0], own[1] - wheel[1], own[2] - wheel[2]
            across = x * wheel[AXES.start + 1] + y * wheel[AXES.start + 4] + z * wheel[AXES.start + 7]
            near = bits(x * x + y * y + z * z - across * across < radius_m**2)
            near &= bits(across * across < half_width_m**2) & ~taken
            for lane in range(LANES if near else 0):
                particle = first + lane
                if near >> lane & 1 and particles.real[particle]:
                    contacts[count, 0], contacts[count, 1] = particle, number
                    if _touches(
                        soil, particles.states[particle], tread, wheel, walls[TOUCH:, particle], contacts[count]
                    ):
                        count, taken = count + 1, taken | 1 << lane
    return count


@inline
def _touches(soil: Material, state: Singles, tread: Tread, wheel: Rows, touch: Singles, contact: Rows) -> bool:
    offset_m, axes = subtract(vector(state), vector(wheel[CENTRE])), wheel[AXES]
    top, middle, bottom = vector(axes), vector(axes[3:]), vector(axes[6:])
    local_m = add(add(scale(offset_m[0], top), scale(offset_m[1], middle)), scale(offset_m[2], bottom))
    strain = pressure_of(vector(state[6:])) / soil.bulk_modulus_pa
    onset = max(soil.contact_onset, min(_ONSET_PER_STRAIN * strain, _WIDEST_ONSET))
    # The cylinder and the grouser on either side. Were it to touch only the nearest, it would be tossed between them.
    shares, grips_per_m, shifts_m = 0.0, ZERO, ZERO
    for part in range(3 if tread.grousers else 1):
        gap_m, outward = _gap_to_grouser(tread, local_m, part - 1) if part else _gap_to_cylinder(tread, local_m)
        # With two thirds of the onset outside the surface, coarse soil sinks more nearly as fine soil does.
        share, per_m = grip(soil.spacing_m, gap_m, 0.5 - soil.contact_onset / 3, onset)
        inward = -dot(top, outward), -dot(middle, outward), -dot(bottom, outward)
        shares, grips_per_m = shares + share, along(grips_per_m, per_m, inward)
        shifts_m = along(shifts_m, share * (max(gap_m, 0.0) - soil.spacing_m / 2), inward)
    if not norm(grips_per_m) > 0:
        return False
    # Where the particle's centre is when it just touches, so that turning with the wheel does not shear it
    arm_m = along(offset_m, 1 / shares, shifts_m)
    store(touch, (*grips_per_m, *add(vector(wheel[SPEED]), cross(vector(wheel[SPIN]), arm_m)), min(shares, 1.0)))
    store(contact[2:], arm_m)
    return True


@inline
def _gap_to_cylinder(tread: Tread, point_m: Vector) -> tuple[float, Vector]:
    """With its surface's normal. Both are in the wheel's frame."""
    x_m, y_m, z_m = point_m
    radius_m, side = planar_norm(x_m, z_m) + 1e-12, (0.0, math.copysign(1.0, y_m), 0.0)
    radial = x_m / radius_m, 0.0, z_m / radius_m
    beside_m, beyond_m = abs(y_m) - tread.width_m / 2, radius_m - tread.radius_m
    if beside_m <= 0.0 and beyond_m <= 0.0:
        return (beside_m, side) if beside_m > beyond_m else (beyond_m, radial)
    away_m = along(scale(max(beside_m, 0.0), side), max(beyond_m, 0.0), radial)
    return norm(away_m), unit(away_m)


@inline
def _gap_to_grouser(tread: Tread, point_m: Vector, further: int) -> tuple[float, Vector]:
    """Likewise, to the last before the point, or to the one `further` on."""
    (x_m, y_m, z_m), pitch_rad, half_m = point_m, math.tau / tread.grousers, tread.grouser_width_m / 2
    angle_rad = pitch_rad * (math.floor(math.atan2(z_m, x_m) / pitch_rad) + further)
    blade, edge_m = (math.cos(angle_rad), 0.0, math.sin(angle_rad)), tread.width_m / 2 - half_m
    along_m = min(dot(point_m, blade), tread.radius_m + tread.grouser_m - half_m)
    away_m = along((x_m, y_m - min(max(y_m, -edge_m), edge_m), z_m), -along_m, blade)
    return norm(away_m) - half_m, scale(1.0 / (norm(away_m) + 1e-12), away_m)


@kernel
def release_contacts(
    soil: Material, particles: Particles, lists: Lists, walls: Singles, contacts: Rows, wheels: int, step_s: float
) -> Rows:
    """Clear their `touch`. Returns the soil's force on each wheel, and its moment about the wheel's centre."""
    loads, acting = np.zeros((wheels, 6)), particles.midway
    for k in range(len(contacts)):
        particle, load = int(contacts[k, 0]), loads[int(contacts[k, 1])]
        stress = vector(acting[particle, 3:]) + vector(acting[particle, 6:])
        force_n = scale(-soil.mass_kg / soil.density_kgpm3, traction(stress, vector(walls[TOUCH:, particle])))
        force_n = add(force_n, finish_dragging(soil, particles, lists, walls[TOUCH:, particle], contacts[k], step_s))
        moment_nm = cross(vector(contacts[k, 2:]), force_n)
        store(load, add(vector(load), force_n) + add(vector(load[3:]), moment_nm))
        walls[TOUCH:, particle] = 0
    return loads
