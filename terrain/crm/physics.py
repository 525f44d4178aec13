"""The soil's material law, which both methods share: that of Chrono's CRM solver.

Nothing here loops, indexes or branches on a particle's values. So the same functions serve plain numbers, SIMD lanes
and a GPU thread. A particle is a tuple: position, velocity, and stress (xx, yy, zz, xy, xz, yz; tension positive).
"""

import math
from typing import NamedTuple

import numpy as np

from collect_base.eights import Real, Reals, where
from collect_base.jit import inline
from terrain.crm.settings import Crm

# The kernel summed over a cubic lattice: the particle itself, and 6, 12 and 8 neighbours.
LATTICE_SUM = 4 + 6 + 12 * (2 - math.sqrt(2)) ** 3 + 8 * (2 - math.sqrt(3)) ** 3
TINY = 1e-12
# Particles that are coarser than this dig more slowly for the same shift, so they are shifted further. The square root
# that does so is from runs of one wheel, up to twice this spacing. Beyond that, more shift digs no more.
_RESOLVING_M = 0.02


class Material(NamedTuple):
    """A particle that slides on a tread is taken along by the `dragged_share` of its slide."""

    spacing_m: float
    density_kgpm3: float
    mass_kg: float
    shear_modulus_pa: float
    bulk_modulus_pa: float
    viscosity_pas: float
    cohesion_pa: float
    friction: float
    added_friction: float
    floor_friction: float
    inertial_number: float
    grain_diameter_m: float
    free_surface_threshold: float
    contact_onset: float
    dragged_share: float
    mohr_coulomb: bool


def material_of(soil: Crm) -> Material:
    values = (
        soil.spacing_m,
        soil.density_kgpm3,
        soil.density_kgpm3 * 4 * math.pi * soil.spacing_m**3 / LATTICE_SUM,
        soil.shear_modulus_pa,
        soil.bulk_modulus_pa,
        soil.artificial_viscosity * soil.spacing_m * soil.sound_speed_mps * soil.density_kgpm3,
        soil.cohesion_pa,
        soil.friction,
        (soil.limiting_friction or soil.friction) - soil.friction,
        soil.simple_shear_strength[0],
        soil.inertial_number,
        soil.grain_diameter_m,
        soil.free_surface_threshold,
        soil.contact_onset,
        min(soil.dragged_layer_m / soil.spacing_m * math.sqrt(np.clip(soil.spacing_m / _RESOLVING_M, 1, 2)), 1),
    )
    return Material._make([*np.array(values, np.float32), soil.yield_surface == "mohr_coulomb"])


@inline
def positive_part(value: Real) -> Real:
    return where(value > 0.0, value, 0.0)


@inline
def pressure_of(stress: Reals) -> Real:
    return (stress[0] + stress[1] + stress[2]) * (-1 / 3)


@inline
def smoothing(soil: Material, squared_m2: Real) -> tuple[Real, Real]:
    """The cubic spline, scaled to 1 at one spacing; and the factor that turns an offset into volume times gradient."""
    distance_m = math.sqrt(squared_m2 + TINY)
    share = distance_m * (1 / soil.spacing_m)
    outer, inner = positive_part(2.0 - share), 2.0 * positive_part(1.0 - share)
    slope = (inner * inner - outer * outer) * (3 / (LATTICE_SUM * soil.spacing_m))
    return outer * outer * outer - 0.5 * inner * inner * inner, slope / distance_m


@inline
def trial_stress(soil: Material, start: Reals, now: Reals, gradient: Reals, step_s: float) -> Reals:
    """The stress `start`, moved on at the elastic rate of the stress `now` under a velocity gradient (by rows)."""
    rate = _stress_rate(soil, now, gradient)
    return (
        *(start[0] + step_s * rate[0], start[1] + step_s * rate[1], start[2] + step_s * rate[2]),
        *(start[3] + step_s * rate[3], start[4] + step_s * rate[4], start[5] + step_s * rate[5]),
    )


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
def shear_of(stress: Reals) -> Real:
    pressure_pa = pressure_of(stress)
    xx, yy, zz = stress[0] + pressure_pa, stress[1] + pressure_pa, stress[2] + pressure_pa
    off_diagonal = stress[3] * stress[3] + stress[4] * stress[4] + stress[5] * stress[5]
    return math.sqrt(0.5 * (xx * xx + yy * yy + zz * zz) + off_diagonal)


@inline
def strength_pa(soil: Material, pressure_pa: Real, added_shear_pa: Real, step_s: float) -> Real:
    """The mu(I) law with cohesion. The shear that a step's trial stress has added stands for the rate of shear."""
    # I / (I0 + I), multiplied through by the root of the pressure.
    inertia = where(added_shear_pa < 0.0, 0.0 - added_shear_pa, added_shear_pa) * (
        soil.grain_diameter_m * math.sqrt(soil.density_kgpm3) / (soil.shear_modulus_pa * step_s)
    )
    compression_pa = positive_part(pressure_pa)
    mobilised = inertia / (soil.inertial_number * math.sqrt(compression_pa) + inertia + TINY)
    return soil.cohesion_pa + soil.friction * pressure_pa + soil.added_friction * mobilised * compression_pa


@inline
def shrunk(stress: Reals, share: Real, mean_pa: Real) -> Reals:
    """A share of the stress, plus an isotropic tension."""
    return (
        *(share * stress[0] + mean_pa, share * stress[1] + mean_pa, share * stress[2] + mean_pa),
        *(share * stress[3], share * stress[4], share * stress[5]),
    )
