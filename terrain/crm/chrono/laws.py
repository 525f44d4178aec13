"""What one particle or marker does under midpoint steps, written as `physics` is."""

import math

from collect_base.eights import Real, Reals, where
from collect_base.jit import inline
from collect_base.units import GRAVITY_MPS2
from terrain.crm.physics import (
    TINY,
    Material,
    positive_part,
    pressure_of,
    shear_of,
    shrunk,
    smoothing,
    strength_pa,
    trial_stress,
)

_ARTIFICIAL_STRESS = 0.9


@inline
def pair_weights(soil: Material, own: Reals, other: Reals) -> Reals:
    """The part of `pair_terms` that needs positions only, and has all the roots and divisions."""
    x, y, z = own[0] - other[0], own[1] - other[1], own[2] - other[2]
    squared_m2 = x * x + y * y + z * z
    weight, factor = smoothing(soil, squared_m2)
    viscous = soil.viscosity_pas / (squared_m2 + 0.01 * soil.spacing_m**2)
    root = math.sqrt(weight)
    # An exponent of 2.55, by a Pade approximant that is good to 0.5% where the term counts
    repulsive = _ARTIFICIAL_STRESS / 3 * weight * weight * root * (9.0 + 11.0 * root) / (11.0 + 9.0 * root)
    return x, y, z, factor, viscous, repulsive, factor * squared_m2


@inline
def pair_terms(own: Reals, other: Reals, weights: Reals) -> Reals:
    """What a neighbour adds to the force density (3), the velocity gradient (9, by rows) and the kernel's filling.

    In tension the force is not the opposite of the neighbour's, so momentum is not conserved there.
    """
    x, y, z, factor, viscous, repulsive, filling = weights
    u, v, w = other[3] - own[3], other[4] - own[4], other[5] - own[5]
    # Particles in tension repel each other at short range, or they would clump.
    own_pa, other_pa = own[6] + own[7] + own[8], other[6] + other[7] + other[8]
    tension_pa = where(own_pa > 0.0, own_pa + other_pa, 0.0)
    extra_pa = viscous * (u * x + v * y + w * z) + repulsive * tension_pa
    xx, yy, zz = own[6] + other[6] - extra_pa, own[7] + other[7] - extra_pa, own[8] + other[8] - extra_pa
    xy, xz, yz = own[9] + other[9], own[10] + other[10], own[11] + other[11]
    x, y, z = factor * x, factor * y, factor * z
    force = xx * x + xy * y + xz * z, xy * x + yy * y + yz * z, xz * x + yz * y + zz * z
    return force + (u * x, u * y, u * z, v * x, v * y, v * z, w * x, w * y, w * z, filling)  # noqa: RUF005


@inline
def advanced(soil: Material, start: Reals, now: Reals, sums: Reals, step_s: float) -> Reals:
    """`start`, moved on at the rates of `now`, whose `pair_terms` add up to `sums`."""
    trial = trial_stress(soil, start[6:12], now[6:12], sums[3:12], step_s)
    gain = step_s / soil.density_kgpm3
    position = start[0] + step_s * now[3], start[1] + step_s * now[4], start[2] + step_s * now[5]
    velocity = start[3] + gain * sums[0], start[4] + gain * sums[1], start[5] + (gain * sums[2] - step_s * GRAVITY_MPS2)
    loose = where(sums[12] < -soil.free_surface_threshold, 0.0, 1.0)
    return position + velocity + _yielded(soil, start[6:12], trial, loose, step_s)


@inline
def _yielded(soil: Material, before: Reals, trial: Reals, loose: Real, step_s: float) -> Reals:
    """The trial stress, brought back to the yield surface. Zero beyond the cone's tip, or if `loose` is 1."""
    pressure_pa, shear_pa = pressure_of(trial), shear_of(trial)
    most_pa = strength_pa(soil, pressure_pa, shear_pa - shear_of(before), step_s)
    kept = where(most_pa < 0.0, 0.0, 1.0 - loose)
    share = where(positive_part(most_pa) < shear_pa, most_pa / (shear_pa + TINY), 1.0)
    share = where(pressure_pa < 0.0, 1.0, share)  # in tension Chrono's strength is NaN, and nothing exceeds that
    return shrunk(trial, kept * share, (kept * share - kept) * pressure_pa)


@inline
def marker_terms(soil: Material, position: Reals, other: Reals) -> Reals:
    """What a soil particle adds to a boundary marker's weighted sums: offset, velocity, stress, and the weight."""
    x, y, z = position[0] - other[0], position[1] - other[1], position[2] - other[2]
    weight = smoothing(soil, x * x + y * y + z * z)[0]
    return (
        *(weight * x, weight * y, weight * z, weight * other[3], weight * other[4], weight * other[5]),
        *(weight * other[6], weight * other[7], weight * other[8]),
        *(weight * other[9], weight * other[10], weight * other[11], weight),
    )


@inline
def marker_state(soil: Material, position: Reals, motion: Reals, sums: Reals) -> Reals:
    """Adami's no-slip wall, as the particle that the soil sees. `motion` has the wall's velocity and acceleration."""
    mean = 1.0 / (sums[12] + TINY)
    head = motion[3] * sums[0] + motion[4] * sums[1] + (motion[5] + GRAVITY_MPS2) * sums[2]
    head = soil.density_kgpm3 * head
    return (
        *position,
        *(2.0 * motion[0] - mean * sums[3], 2.0 * motion[1] - mean * sums[4], 2.0 * motion[2] - mean * sums[5]),
        *(mean * (sums[6] + head), mean * (sums[7] + head), mean * (sums[8] + head)),
        *(mean * sums[9], mean * sums[10], mean * sums[11]),
    )
