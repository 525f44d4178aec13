"""What one particle does, given its neighbours: Chrono's CRM method, with a smoothing length of one spacing.

Nothing here loops, indexes or branches on a particle's values. So the same functions serve plain numbers, SIMD lanes
and a GPU thread. A particle is a tuple: position, velocity, and stress (xx, yy, zz, xy, xz, yz; tension positive).
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from collect_base.jit import inline
from collect_base.units import GRAVITY_MPS2
from terrain.crm.settings import Crm

type Real = Any
type Reals = tuple[Any, ...]

# The kernel summed over a cubic lattice: the particle itself, and 6, 12 and 8 neighbours.
_LATTICE_SUM = 4 + 6 + 12 * (2 - math.sqrt(2)) ** 3 + 8 * (2 - math.sqrt(3)) ** 3
_ARTIFICIAL_STRESS = 0.9
_TINY = 1e-12


class Material(NamedTuple):
    spacing_m: float
    density_kgpm3: float
    mass_kg: float
    shear_modulus_pa: float
    bulk_modulus_pa: float
    viscosity_pas: float
    cohesion_pa: float
    friction: float
    added_friction: float
    inertial_number: float
    grain_diameter_m: float
    free_surface_threshold: float


def material_of(soil: Crm) -> Material:
    values = Material(
        soil.spacing_m,
        soil.density_kgpm3,
        soil.density_kgpm3 * 4 * math.pi * soil.spacing_m**3 / _LATTICE_SUM,
        soil.shear_modulus_pa,
        soil.bulk_modulus_pa,
        soil.artificial_viscosity * soil.spacing_m * soil.sound_speed_mps * soil.density_kgpm3,
        soil.cohesion_pa,
        soil.friction,
        (soil.limiting_friction or soil.friction) - soil.friction,
        soil.inertial_number,
        soil.grain_diameter_m,
        soil.free_surface_threshold,
    )
    return Material(*np.array(values, np.float32))


def where(condition: Any, if_true: Real, if_false: Real) -> Real:
    return if_true if condition else if_false


@overload(where)
def _where_for_numbers(condition: Any, if_true: Real, if_false: Real) -> Real:
    return where if isinstance(condition, types.Boolean) else None


@inline
def _positive_part(value: Real) -> Real:
    return where(0.0 < value, value, 0.0)  # noqa: SIM300 (lanes have only <)


@inline
def _pressure_pa(stress: Reals) -> Real:
    return (stress[0] + stress[1] + stress[2]) * (-1 / 3)


@inline
def _kernel(soil: Material, squared_m2: Real) -> tuple[Real, Real]:
    """The cubic spline, scaled to 1 at one spacing; and the factor that turns an offset into volume times gradient."""
    distance_m = math.sqrt(squared_m2 + _TINY)
    share = distance_m * (1 / soil.spacing_m)
    outer, inner = _positive_part(2.0 - share), 2.0 * _positive_part(1.0 - share)
    slope = (inner * inner - outer * outer) * (3 / (_LATTICE_SUM * soil.spacing_m))
    return outer * outer * outer - 0.5 * inner * inner * inner, slope / distance_m


@inline
def pair_weights(soil: Material, own: Reals, other: Reals) -> Reals:
    """The part of `pair_terms` that needs positions only, and has all the roots and divisions."""
    x, y, z = own[0] - other[0], own[1] - other[1], own[2] - other[2]
    squared_m2 = x * x + y * y + z * z
    weight, factor = _kernel(soil, squared_m2)
    viscous = soil.viscosity_pas / (squared_m2 + 0.01 * soil.spacing_m**2)
    return x, y, z, factor, viscous, _ARTIFICIAL_STRESS / 3 * weight * weight * math.sqrt(weight), factor * squared_m2


@inline
def pair_terms(own: Reals, other: Reals, weights: Reals) -> Reals:
    """What a neighbour adds to the force density (3), the velocity gradient (9, by rows) and the kernel's filling.

    The force is exactly the opposite of the neighbour's, so momentum is conserved.
    """
    x, y, z, factor, viscous, repulsive, filling = weights
    u, v, w = other[3] - own[3], other[4] - own[4], other[5] - own[5]
    # Particles in tension repel each other at short range, or they would clump.
    tension_pa = _positive_part(own[6] + own[7] + own[8]) + _positive_part(other[6] + other[7] + other[8])
    extra_pa = viscous * (u * x + v * y + w * z) + repulsive * tension_pa
    xx, yy, zz = own[6] + other[6] - extra_pa, own[7] + other[7] - extra_pa, own[8] + other[8] - extra_pa
    xy, xz, yz = own[9] + other[9], own[10] + other[10], own[11] + other[11]
    x, y, z = factor * x, factor * y, factor * z
    force = xx * x + xy * y + xz * z, xy * x + yy * y + yz * z, xz * x + yz * y + zz * z
    return force + (u * x, u * y, u * z, v * x, v * y, v * z, w * x, w * y, w * z, filling)  # noqa: RUF005


@inline
def advanced(soil: Material, start: Reals, now: Reals, sums: Reals, step_s: float) -> Reals:
    """`start`, moved on at the rates of `now`, whose `pair_terms` add up to `sums`."""
    rate = _stress_rate(soil, now[6:12], sums[3:12])
    trial = (
        *(start[6] + step_s * rate[0], start[7] + step_s * rate[1], start[8] + step_s * rate[2]),
        *(start[9] + step_s * rate[3], start[10] + step_s * rate[4], start[11] + step_s * rate[5]),
    )
    gain = step_s / soil.density_kgpm3
    position = start[0] + step_s * now[3], start[1] + step_s * now[4], start[2] + step_s * now[5]
    velocity = start[3] + gain * sums[0], start[4] + gain * sums[1], start[5] + (gain * sums[2] - step_s * GRAVITY_MPS2)
    loose = where(sums[12] < -soil.free_surface_threshold, 0.0, 1.0)
    return position + velocity + yielded(soil, start[6:12], trial, loose, step_s)


@inline
def _stress_rate(soil: Material, stress: Reals, gradient: Reals) -> Reals:
    """Linear elasticity, with Jaumann's terms for the spin."""
    xx, yy, zz, xy, xz, yz = stress
    shear_pa = soil.shear_modulus_pa
    swelling = (soil.bulk_modulus_pa - 2 / 3 * shear_pa) * (gradient[0] + gradient[4] + gradient[8])
    spin_xy, spin_xz = 0.5 * (gradient[1] - gradient[3]), 0.5 * (gradient[2] - gradient[6])
    spin_yz = 0.5 * (gradient[5] - gradient[7])
    return (
        swelling + 2 * shear_pa * gradient[0] + 2.0 * (spin_xy * xy + spin_xz * xz),
        swelling + 2 * shear_pa * gradient[4] + 2.0 * (spin_yz * yz - spin_xy * xy),
        swelling + 2 * shear_pa * gradient[8] - 2.0 * (spin_xz * xz + spin_yz * yz),
        shear_pa * (gradient[1] + gradient[3]) + spin_xy * (yy - xx) + spin_xz * yz + spin_yz * xz,
        shear_pa * (gradient[2] + gradient[6]) + spin_xz * (zz - xx) + spin_xy * yz - spin_yz * xy,
        shear_pa * (gradient[5] + gradient[7]) + spin_yz * (zz - yy) - spin_xy * xz - spin_xz * xy,
    )


@inline
def _shear_pa(stress: Reals) -> Real:
    pressure_pa = _pressure_pa(stress)
    xx, yy, zz = stress[0] + pressure_pa, stress[1] + pressure_pa, stress[2] + pressure_pa
    off_diagonal = stress[3] * stress[3] + stress[4] * stress[4] + stress[5] * stress[5]
    return math.sqrt(0.5 * (xx * xx + yy * yy + zz * zz) + off_diagonal)


@inline
def yielded(soil: Material, before: Reals, trial: Reals, loose: Real, step_s: float) -> Reals:
    """The trial stress, brought back to the mu(I) yield surface. Zero beyond the cone's tip, or if `loose` is 1."""
    pressure_pa, shear_pa = _pressure_pa(trial), _shear_pa(trial)
    change_pa = shear_pa - _shear_pa(before)
    # I / (I0 + I), multiplied through by the root of the pressure.
    inertia = where(change_pa < 0.0, 0.0 - change_pa, change_pa) * (
        soil.grain_diameter_m * math.sqrt(soil.density_kgpm3) / (soil.shear_modulus_pa * step_s)
    )
    compression_pa = _positive_part(pressure_pa)
    mobilised = inertia / (soil.inertial_number * math.sqrt(compression_pa) + inertia + _TINY)
    strength_pa = soil.cohesion_pa + soil.friction * pressure_pa + soil.added_friction * mobilised * compression_pa
    kept = where(strength_pa < 0.0, 0.0, 1.0 - loose)
    share = kept * where(_positive_part(strength_pa) < shear_pa, strength_pa / (shear_pa + _TINY), 1.0)
    mean_pa = (share - kept) * pressure_pa
    return (
        *(share * trial[0] + mean_pa, share * trial[1] + mean_pa, share * trial[2] + mean_pa),
        *(share * trial[3], share * trial[4], share * trial[5]),
    )


@inline
def marker_terms(soil: Material, position: Reals, other: Reals) -> Reals:
    """What a soil particle adds to a boundary marker's weighted sums: offset, velocity, stress, and the weight."""
    x, y, z = position[0] - other[0], position[1] - other[1], position[2] - other[2]
    weight = _kernel(soil, x * x + y * y + z * z)[0]
    return (
        *(weight * x, weight * y, weight * z, weight * other[3], weight * other[4], weight * other[5]),
        *(weight * other[6], weight * other[7], weight * other[8]),
        *(weight * other[9], weight * other[10], weight * other[11], weight),
    )


@inline
def marker_state(soil: Material, position: Reals, motion: Reals, sums: Reals) -> Reals:
    """Adami's no-slip wall, as the particle that the soil sees. `motion` has the wall's velocity and acceleration."""
    mean = 1.0 / (sums[12] + _TINY)
    head = motion[3] * sums[0] + motion[4] * sums[1] + (motion[5] + GRAVITY_MPS2) * sums[2]
    head = soil.density_kgpm3 * head
    return (
        *position,
        *(2.0 * motion[0] - mean * sums[3], 2.0 * motion[1] - mean * sums[4], 2.0 * motion[2] - mean * sums[5]),
        *(mean * (sums[6] + head), mean * (sums[7] + head), mean * (sums[8] + head)),
        *(mean * sums[9], mean * sums[10], mean * sums[11]),
    )
