"""What one particle does under staggered steps, written as `physics` is.

The force is the adjoint of the velocity gradient, for neighbours and for walls. So the work done on the soil is what
its stress takes up, and no pair or wall is a source of energy.
"""

import itertools
import math

import numpy as np

from collect_base.eights import Real, Reals, where
from collect_base.jit import inline
from collect_base.units import GRAVITY_MPS2
from terrain.crm.physics import TINY, Material, positive_part, pressure_of, shear_of, shrunk, strength_pa, trial_stress

# In spacings. Beyond the reach, the kernel's slope is under 0.5% of that at the nearest neighbours.
_SUPPORT, REACH = 1.9, 1.78
# It makes the kernel's middle about as steep as Wendland's. With much less, pressed particles pair up.
_CORE = 1.5
# In spacings: every other row of the lattice is shifted along x. Otherwise a tire that drives straight ahead would
# strike a whole row at once, which makes its load several times as noisy.
ROW_SHIFT = 0.5
_OFFSETS = np.array([(i + j % 2 * ROW_SHIFT, j, k) for i, j, k in itertools.product(range(-2, 3), repeat=3)])
_SQUARES = (_OFFSETS**2).sum(axis=1)
_CUBES = np.maximum(1 - _SQUARES / _SUPPORT**2, 0) ** 3
_FACTORS = _CUBES + _CORE * _CUBES**4
# The first makes the lattice's gradients exact upwards, and good to 2% sideways. With the second, the soil is as
# viscous as under Monaghan's law.
GRADIENT_SCALE = 1 / float(_FACTORS @ _OFFSETS[:, 2] ** 2)
# Along a wall a particle lacks the neighbours beyond it, and so finds only this share of a gradient.
SHARE_AT_A_WALL = float(_FACTORS @ (_OFFSETS[:, 0] ** 2 * (_OFFSETS[:, 2] <= 0)) / (_FACTORS @ _OFFSETS[:, 0] ** 2))
_VISCOUS_SCALE = float(_FACTORS @ _SQUARES / (_FACTORS @ _SQUARES**2))
# In spacings. A particle touches a wall when it is half a spacing from it.
_FLOOR_ONSET = 0.2
_CLOSEST = 0.4
# The first row of `walls` that belongs to a particle's `touch`
TOUCH = 4


@inline
def pair_gradient(soil: Material, own: Reals, other: Reals) -> Reals:
    """The way to a neighbour, and the factor that turns it into volume times the kernel's gradient, up to a scale.

    The factor is a polynomial in the squared distance, so that a pair needs no root and no division.
    """
    x, y, z = other[0] - own[0], other[1] - own[1], other[2] - own[2]
    share = positive_part(1.0 - (x * x + y * y + z * z) * (1 / (_SUPPORT * soil.spacing_m) ** 2))
    cube = share * share * share
    return x, y, z, cube + (_CORE * cube * cube) * (cube * cube)


@inline
def strain_terms(soil: Material, own: Reals, other: Reals) -> Reals:
    """What a neighbour adds to the velocity gradient (9, by rows), the viscous force (3) and the kernel's filling."""
    x, y, z, factor = pair_gradient(soil, own, other)
    u, v, w = factor * (other[3] - own[3]), factor * (other[4] - own[4]), factor * (other[5] - own[5])
    parting = u * x + v * y + w * z
    gradient = u * x, u * y, u * z, v * x, v * y, v * z, w * x, w * y, w * z
    return (*gradient, parting * x, parting * y, parting * z, factor * (x * x + y * y + z * z))


@inline
def force_terms(soil: Material, own: Reals, other: Reals) -> Reals:
    """For rows of `acting`: the neighbour's stress times the gradient, and the gradient, which the own stress needs."""
    x, y, z, factor = pair_gradient(soil, own, other)
    gradient = factor * x, factor * y, factor * z
    return traction(other[3:9], gradient) + gradient


@inline
def traction(stress: Reals, normal: Reals) -> Reals:
    (xx, yy, zz, xy, xz, yz), (x, y, z) = stress, normal
    return xx * x + xy * y + xz * z, xy * x + yy * y + yz * z, xz * x + yz * y + zz * z


@inline
def grip(spacing_m: float, gap_m: Real, full: float, onset: float) -> tuple[Real, Real]:
    """How fully a particle this far from a wall touches it, and its strain rate for each m/s against the wall.

    Contact is whole at a gap of `full` spacings, and sets in over `onset` more. The velocity is taken as linear
    across the gap, and half of the kernel lies that way.
    """
    gap = gap_m * (1 / spacing_m)
    share = positive_part((full + onset - gap) * (1 / onset))
    share = where(share < 1.0, share * share * (3.0 - 2.0 * share), 1.0)
    return share, share * (0.5 / spacing_m) / where(gap < _CLOSEST, _CLOSEST, gap)


@inline
def stressed(soil: Material, own: Reals, sums: Reals, plane: Reals, touch: Reals, step_s: float) -> Reals:
    """A row of `acting`: position, the new stress, and the force per volume that neighbours' stress does not give.

    `plane` is the floor's normal and offset. `touch` is the grip on a wheel as a vector towards it, the wheel's
    velocity there, and the share of contact.
    """
    gap_m = own[0] * plane[0] + own[1] * plane[1] + own[2] * plane[2] - plane[3]
    on_floor, floor_per_m = grip(soil.spacing_m, gap_m, 0.5, _FLOOR_ONSET)
    down = (0.0 - floor_per_m) * plane[0], (0.0 - floor_per_m) * plane[1], (0.0 - floor_per_m) * plane[2]
    walls = down[0] + touch[0], down[1] + touch[1], down[2] + touch[2]
    scale = GRADIENT_SCALE / soil.spacing_m**2
    gradient = (
        *_gradient_row(scale, sums[0:3], own[3], walls, touch[3], touch),
        *_gradient_row(scale, sums[3:6], own[4], walls, touch[4], touch),
        *_gradient_row(scale, sums[6:9], own[5], walls, touch[5], touch),
    )
    held = where(scale * sums[12] + 3.0 * (on_floor + touch[6]) < soil.free_surface_threshold, 0.0, 1.0)
    stress = yielded(soil, own[6:12], trial_stress(soil, own[6:12], own[6:12], gradient, step_s), held, step_s)

    x, y, z = traction(stress, walls)
    viscous = scale * _VISCOUS_SCALE * soil.viscosity_pas / soil.spacing_m**2
    x, y, z = x + viscous * sums[9], y + viscous * sums[10], z + viscous * sums[11] - soil.density_kgpm3 * GRAVITY_MPS2
    borne = _borne_directly(soil, own[3:6], plane, step_s)
    return (*own[:3], *stress, x + on_floor * borne[0], y + on_floor * borne[1], z + on_floor * borne[2])


@inline
def _borne_directly(soil: Material, velocity: Reals, up: Reals, step_s: float) -> Reals:
    """A particle's stress is that at its centre. The floor carries the half below that directly, and rubs on it."""
    drag = -0.25 * soil.density_kgpm3 / step_s
    x, y, z = drag * velocity[0], drag * velocity[1], drag * velocity[2] + soil.density_kgpm3 * GRAVITY_MPS2 / 2
    normal, along = soil.density_kgpm3 * GRAVITY_MPS2 / 2 * up[2], x * up[0] + y * up[1] + z * up[2]
    x, y, z = x - along * up[0], y - along * up[1], z - along * up[2]
    share = soil.floor_friction * normal / math.sqrt(x * x + y * y + z * z + TINY)
    share = where(share < 1.0, share, 1.0)
    return normal * up[0] + share * x, normal * up[1] + share * y, normal * up[2] + share * z


@inline
def _gradient_row(scale: float, sums: Reals, own_mps: Real, walls: Reals, wheel_mps: Real, touch: Reals) -> Reals:
    return (
        scale * sums[0] + wheel_mps * touch[0] - own_mps * walls[0],
        scale * sums[1] + wheel_mps * touch[1] - own_mps * walls[1],
        scale * sums[2] + wheel_mps * touch[2] - own_mps * walls[2],
    )


@inline
def yielded(soil: Material, before: Reals, trial: Reals, held: Real, step_s: float) -> Reals:
    """The trial stress, brought back to the yield surface. Zero if `held` is 0.

    Cohesion gives strength in shear and none in tension, as in Chrono since its commit f1b05d8463.
    """
    pressure_pa, shear_pa = pressure_of(trial), shear_of(trial)
    deviator, kept_pa = shrunk(trial, 1.0, pressure_pa), held * positive_part(pressure_pa)
    most_pa = held * strength_pa(soil, kept_pa, shear_pa - shear_of(before), step_s)
    if soil.mohr_coulomb:
        most_pa = most_pa * _hexagon(soil, deviator, shear_pa)
    return shrunk(deviator, where(most_pa < shear_pa, most_pa / (shear_pa + TINY), 1.0), 0.0 - kept_pa)


@inline
def _hexagon(soil: Material, deviator: Reals, shear_pa: Real) -> Real:
    """Mohr-Coulomb's strength over Drucker-Prager's, in the direction of this deviatoric stress."""
    xx, yy, zz, xy, xz, yz = shrunk(deviator, 1.0 / (shear_pa + 1e-3), 0.0)
    determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - 2.0 * yz * xz) - yy * xz * xz
    # The Lode angle's sine, from that of three times the angle. The polynomial is good to 0.001.
    triple = -1.5 * math.sqrt(3) * determinant
    half = 0.5 * (math.sqrt(positive_part(1.0 + triple)) - math.sqrt(positive_part(1.0 - triple)))
    sine = half * (2 / 3 + half * half * (0.06 + 0.0418 * half * half))
    return 1.0 / (math.sqrt((1 + soil.friction**2) * (1.0 - sine * sine)) - soil.friction / math.sqrt(3) * sine)


@inline
def moved(soil: Material, own: Reals, acting: Reals, sums: Reals, step_s: float) -> Reals:
    """The particle's new state, where the particle's `force_terms` add up to `sums`."""
    gain, scale = step_s / soil.density_kgpm3, GRADIENT_SCALE / soil.spacing_m**2
    x, y, z = traction(acting[3:9], sums[3:6])
    u = own[3] + gain * (acting[9] + scale * (x + sums[0]))
    v = own[4] + gain * (acting[10] + scale * (y + sums[1]))
    w = own[5] + gain * (acting[11] + scale * (z + sums[2]))
    return own[0] + step_s * u, own[1] + step_s * v, own[2] + step_s * w, u, v, w, *acting[3:9]
