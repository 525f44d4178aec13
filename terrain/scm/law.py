"""What one node does to a body that presses it.

Pressure follows Bekker's curve when the node is pressed deeper than before, and is elastic otherwise. A node that has
sunk by less than its rebound has not yielded, and comes back along that curve. On the way back it loses a share of its
pressure, at any speed. What presses may give way too, as a bed of springs in series with the soil.

With the sliding speed v and the shear modulus J, the shear z obeys dz/dt = v - |v| z / J from the first touch on, and
gives z / J of the strength. Under a steady slip that is Janosi and Hanamoto's 1 - exp(-j / J), and at rest a spring.

Nothing changes the grid here. Each touch is listed, and `begin_soil_step` carries the list out at the next step.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from collect_base.jit import inline, subroutine
from collect_base.types import Structured
from collect_base.units import GRAVITY_MPS2
from collect_base.vectors import (
    ZERO,
    Vector,
    across,
    along,
    dot,
    norm,
    planar_norm,
    scale,
    store,
    subtract,
    vector,
)
from terrain.scm.grid import Grid, node_at
from terrain.soil import THICKEST_LAYER_M

# A wall that is steeper than this is no contact, since the grid cannot show it.
LEAST_UPWARDS = 0.2
# At a crawl the shear is damped with this lag behind its spring. Any faster, that would add to the traction.
_LAG_S, _CRAWL_MPS = 0.02, 0.2
# Below this speed a body hardly travels, so it digs evenly and does not bulldoze.
_STILL_MPS = 0.02
# Of the soil that a skidding body presses out of its way, this share is heaped up and not compacted.
_BULLDOZED_SHARE = 0.5
# A hole's steep ends are dug faster than its floor, by this times their sine squared. A wheel that spins on the spot
# would otherwise graze them all along, and get the cohesion of that whole arc.
_STEEP_CUTTING = 6.0
# At this sliding speed, a tread takes along half of the `dragged_sinkage_share`. SPH soil gives 6 to 22 m/s.
_HALVING_MPS = 10.0
# The pressure falls by its hysteresis over this share of the rebound, which is a very stiff spring.
_TURNING_SHARE = 1 / 64
# A bouncing body would chatter on so stiff a spring. It meets one of at most this many times the stiffest rebound that
# the step can follow.
_BOUNCING_GAIN = 4.0

SOIL = np.dtype(
    [
        (name, float)
        for name in (
            *("k_phi", "k_c", "n", "cohesion_pa", "friction", "shear_modulus_m"),
            *("elastic_pa_per_m", "hysteresis", "damping_pa_s_per_m", "density_kgpm3"),
            *("dragged_layer_m", "dragged_sinkage_share"),
        )
    ]
)
TOUCH = np.dtype(
    [
        *(("i", np.int32), ("j", np.int32), ("body", np.int32), ("cutting", np.float32)),
        *(("sunk_m", float), ("pressed_m", float), ("pressure_pa", float), ("shear_m", float, 3)),
    ]
)
# What one body does to the soil
SPOIL = np.dtype(
    [
        # Sums over its nodes in this step
        ("area_m2", float),
        ("dragged_nm2ps", float, 2),  # weighted by their loads
        ("sliding_m3ps", float, 2),
        ("compacted_m3", float),
        ("load_n", float),
        ("stored_j", float),
        ("cutting_m2", float),
        # A node is dug by this times its `cutting`. So is a partly covered one, which would else come to bear the body.
        ("digging_m", float),
        ("deepest_cut_m", float),  # at which one cell supplies the whole dragged layer
        ("thrown_m3", float),  # in this step: what it bulldozes, and once that step is carried out, what it dug too
        # Thrown soil adds up until it makes a layer. That lands along a line, square to the direction of the throw.
        ("carried_m3", float),
        ("landing_m", float, 2),
        ("direction", float, 2),
        ("line_m", float),
        ("shoved", float, 2),  # how far, and which way, it has brought out a wall's thrust: a whole body's z / J
    ]
)
# The two lists of touches take turns: `pending` is that of `step`, and the other that of the step before.
TALLY = np.dtype([("step", np.int64), ("pending", np.int64), ("counts", np.int64, 2)])


class Bed(NamedTuple):
    """`tally` has one element. With `upright` pressure, a wheel has no sides, and is parallel to the ground."""

    grid: Grid
    soils: Structured
    touches: Structured
    spoils: Structured
    tally: Structured
    step_s: float
    upright: bool


class Presser(NamedTuple):
    """One body in one step. `up` is the untouched ground's normal, and `friction` the most that its skin has.

    The masses are the least that it shows for each m² that it can touch, against the ground and along it. They limit
    stiffness and damping to what the step can follow. `rolling_mps` is the speed at which soil passes under it, and
    `own_damping_pa` what its own giving way adds to the pressure.
    """

    body: int
    width_m: float
    up: Vector
    friction: float
    normal_kgpm2: float
    shear_kgpm2: float
    rolling_mps: float
    own_damping_pa: float


class Point(NamedTuple):
    """Of a body's underside, upright over a node and `depth_m` below its surface. `normal` leads into the body.

    The body covers a share of the node's cell. If that is not all of it, `outwards` leads to the wall beside the body.
    `passing_mps` is how fast a wheel's travel along the ground adds to the depth.
    """

    depth_m: float
    normal: Vector
    velocity_mps: Vector
    covered: float
    outwards: Vector
    compliance_m_per_pa: float
    passing_mps: float


class Push(NamedTuple):
    """`rubbing_n` is all but the load along the normal. `given_m` is how far the body has given way. The pressure is
    without damping.
    """

    load_n: float
    rubbing_n: Vector
    given_m: float
    pressure_pa: float


@inline
def is_listed(bed: Bed, which: int, i: int, j: int, node: Any) -> bool:
    """Whether this node is in that one of the two lists of touches."""
    touch = bed.touches[which, node.touch]
    return node.touch < bed.tally[0].counts[which] and touch.i == i and touch.j == j


@inline
def press(bed: Bed, presser: Presser, i: int, j: int, node: Any, point: Point) -> Push:
    tally, soil, spoil, step_s = bed.tally[0], bed.soils[node.soil], bed.spoils[presser.body], bed.step_s
    last, last_m, last_pa, shear_m = bed.touches[1 - tally.pending, node.touch], 0.0, 0.0, ZERO
    if is_listed(bed, 1 - tally.pending, i, j, node) and last.body == presser.body:
        last_m, last_pa, shear_m = last.sunk_m, last.pressure_pa, vector(last.shear_m)
    cell_m2 = point.covered * bed.grid.spacing_m**2

    # Pressure
    cosine, per_upwards, own_m_per_pa = presser.up[2], 1.0 / point.normal[2], point.compliance_m_per_pa
    least_m_per_pa, has_yielded = 2.0 * step_s * step_s / presser.normal_kgpm2, node.pressed_m > 0.0
    rebound_m_per_pa = max(1.0 / soil.elastic_pa_per_m, least_m_per_pa)
    soil_m_per_pa = rebound_m_per_pa if has_yielded else least_m_per_pa
    both_m_per_pa, sunk_m = soil_m_per_pa + own_m_per_pa, cosine * (point.depth_m + node.pressed_m)
    pressure_pa, soils_share, pressed_m = cosine * point.depth_m / both_m_per_pa, soil_m_per_pa / both_m_per_pa, 0.0
    if pressure_pa > last_pa or not has_yielded:
        virgin_pa, virgin_share = _virgin_pa(soil, presser.width_m, sunk_m, own_m_per_pa, min(last_pa, pressure_pa))
        if virgin_pa < pressure_pa:
            pressure_pa, soils_share = virgin_pa, virgin_share
            pressed_m = max(sunk_m - pressure_pa * (rebound_m_per_pa + own_m_per_pa), 0.0) / cosine
    spoil.stored_j += cell_m2 * (point.depth_m - max(pressed_m - node.pressed_m, 0.0)) * pressure_pa / 2
    if soil.hysteresis:
        returning_pa = pressure_pa * (1.0 - soil.hysteresis) / (1.0 - soil.hysteresis * (1.0 - soils_share))
        passed_m = step_s * cosine * point.passing_mps * min(presser.rolling_mps / _CRAWL_MPS, 1.0)
        turning_m_per_pa = _TURNING_SHARE * min(rebound_m_per_pa, sunk_m / pressure_pa)
        bouncing_m_per_pa = max(turning_m_per_pa, least_m_per_pa / _BOUNCING_GAIN)
        turning_pa = last_pa + passed_m / (turning_m_per_pa + own_m_per_pa)
        turning_pa += (sunk_m - last_m - passed_m) / (bouncing_m_per_pa + own_m_per_pa)
        pressure_pa = min(max(turning_pa, returning_pa), pressure_pa)
    nearing_mps = -dot(point.velocity_mps, point.normal)
    damping_pa_s_per_m = min(soils_share * soil.damping_pa_s_per_m, presser.normal_kgpm2 / (4.0 * step_s))
    damped_pa = pressure_pa + damping_pa_s_per_m * nearing_mps * per_upwards * cosine
    damped_pa = max(damped_pa + (1.0 - soils_share) * presser.own_damping_pa, 0.0)

    # Shear
    strength_pa = soil.cohesion_pa + min(soil.friction, presser.friction) * damped_pa
    per_modulus = 1.0 / max(soil.shear_modulus_m, strength_pa * step_s * step_s / presser.shear_kgpm2)
    sliding_mps, before_m = along(point.velocity_mps, nearing_mps, point.normal), across(shear_m, point.normal)
    shear_m = scale(1.0 / (1.0 + step_s * norm(sliding_mps) * per_modulus), along(before_m, step_s, sliding_mps))
    shear_pa = scale(-strength_pa * per_modulus, shear_m)
    if presser.rolling_mps < _CRAWL_MPS:
        lag_s = _LAG_S * (1.0 - presser.rolling_mps / _CRAWL_MPS)
        damping_pa_s_per_m = min(lag_s * strength_pa * per_modulus, presser.shear_kgpm2 / (2.0 * step_s))
        shear_pa = along(shear_pa, -damping_pa_s_per_m / step_s, subtract(shear_m, before_m))
        shear_pa = scale(strength_pa / max(norm(shear_pa), strength_pa, 1e-300), shear_pa)

    rubbing_n = scale(cell_m2 * per_upwards, shear_pa)
    mobilised = dot(shear_m, point.outwards) * per_modulus if point.covered < 1.0 and not bed.upright else 0.0
    if mobilised > 0.0:
        bottom_m = node.surface_m - point.depth_m + own_m_per_pa * pressure_pa / cosine
        rubbing_n = along(
            rubbing_n, -mobilised * wall_n(bed, i, j, point.outwards, bottom_m, pressure_pa), point.outwards
        )

    # Digging
    yielded_m = soil.dragged_sinkage_share * (sunk_m - own_m_per_pa * pressure_pa)
    layer_m = min(soil.dragged_layer_m + yielded_m / (1.0 + norm(sliding_mps) / _HALVING_MPS), THICKEST_LAYER_M)
    dragged_nm = cell_m2 * pressure_pa * layer_m * norm(shear_m) * per_modulus
    for axis in range(2):
        spoil.dragged_nm2ps[axis] += dragged_nm * sliding_mps[axis]
        spoil.sliding_m3ps[axis] += cell_m2 * sliding_mps[axis]
    cutting = _cutting(point, sliding_mps, presser.up)
    spoil.area_m2 += cell_m2
    spoil.load_n += cell_m2 * pressure_pa
    spoil.cutting_m2 += cell_m2 * cutting
    spoil.compacted_m3 += bed.grid.spacing_m**2 * max(pressed_m - node.pressed_m, 0.0)
    count = tally.counts[tally.pending]
    if count < bed.touches.shape[1]:
        touch, tally.counts[tally.pending] = bed.touches[tally.pending, count], count + 1
        touch.i, touch.j, touch.body, touch.cutting = i, j, presser.body, cutting
        touch.sunk_m, touch.pressed_m, touch.pressure_pa = sunk_m, pressed_m, pressure_pa
        store(touch.shear_m, shear_m)
    return Push(cell_m2 * per_upwards * damped_pa, rubbing_n, own_m_per_pa * pressure_pa, pressure_pa)


@inline
def _cutting(point: Point, sliding_mps: Vector, up: Vector) -> float:
    """How fast this point digs, against a level one.

    A tread picks the layer up where it slides down into soil that the wheel is entering. A wheel that dug evenly would
    be borne by its front alone, and lose its pull. Where the tread slides upwards it picks up no more, so a spinning
    wheel that slips back has to climb its own heap.
    """
    entering_mps = max(point.passing_mps, 0.0) if dot(sliding_mps, up) < 0.0 else 0.0
    return (1.0 + entering_mps / _STILL_MPS) ** 2 + _STEEP_CUTTING * (1.0 - dot(point.normal, up) ** 2)


@inline
def _virgin_pa(soil: Any, width_m: float, sunk_m: float, own_m_per_pa: float, guess_pa: float) -> tuple[float, float]:
    """Bekker's pressure where soil and body share this depth, by a step of Newton's; and the soil's share of more."""
    soils_m = sunk_m - own_m_per_pa * guess_pa
    bekker_pa = max(soil.k_phi + soil.k_c / width_m, 0.0) * math.exp(soil.n * math.log(soils_m))
    share = soils_m / (soils_m + own_m_per_pa * soil.n * bekker_pa)
    return guess_pa + share * (bekker_pa - guess_pa), share


@subroutine
def wall_n(bed: Bed, i: int, j: int, outwards: Vector, bottom_m: float, pressure_pa: float) -> float:
    """On one cell's length of a body's side: Rankine's passive thrust, and the work of compacting what it meets."""
    grid, soil = bed.grid, bed.soils[node_at(bed.grid, i, j).soil]
    beside = node_at(grid, math.floor(i + 1.2 * outwards[0] + 0.5), math.floor(j + 1.2 * outwards[1] + 0.5))
    height_m, root = max(beside.surface_m - bottom_m, 0.0), soil.friction + planar_norm(1.0, soil.friction)
    weight_pa = soil.density_kgpm3 * GRAVITY_MPS2 * height_m
    passive_pa = root * (weight_pa * root / 2 + 2.0 * soil.cohesion_pa)
    return grid.spacing_m * height_m * (passive_pa + pressure_pa / (soil.n + 1.0))


@subroutine
def throw(
    bed: Bed, body: int, centre_m: Vector, velocity_mps: Vector, left: Vector, half_m: tuple[float, float]
) -> None:
    """After all of a body's nodes: the soil that it drags and bulldozes goes where its underside slides.

    It lands beyond a rectangle about the centre, which has half that length, and half that width to the `left`.
    """
    spoil = bed.spoils[body]
    sliding_m3ps, level = planar_norm(spoil.sliding_m3ps[0], spoil.sliding_m3ps[1]), planar_norm(left[0], left[1])
    if not (sliding_m3ps > 0.0 and spoil.load_n > 0.0 and level > 0.0):
        return
    x, y = spoil.sliding_m3ps[0] / sliding_m3ps, spoil.sliding_m3ps[1] / sliding_m3ps
    ahead, aside = abs(x * left[1] - y * left[0]) / level, abs(x * left[0] + y * left[1]) / level
    length_m, spacing_m = max(spoil.area_m2 / (2.0 * half_m[1]), 2.0 * bed.grid.spacing_m), bed.grid.spacing_m
    dragged_m2ps = planar_norm(spoil.dragged_nm2ps[0], spoil.dragged_nm2ps[1]) / spoil.load_n
    dug_m3 = bed.step_s * dragged_m2ps * (ahead / length_m + aside / (2.0 * half_m[1])) * spoil.area_m2
    spoil.digging_m, spoil.deepest_cut_m = dug_m3 / spoil.cutting_m2, bed.step_s * dragged_m2ps / spacing_m
    skid = (x * velocity_mps[0] + y * velocity_mps[1]) * sliding_m3ps / spoil.area_m2
    skid /= dot(velocity_mps, velocity_mps) + _STILL_MPS**2
    spoil.thrown_m3 = _BULLDOZED_SHARE * min(max(skid, 0.0), 1.0) * spoil.compacted_m3
    away_m = min(half_m[0] / (ahead + 1e-9), half_m[1] / (aside + 1e-9)) + 1.5 * spacing_m
    store(spoil.landing_m, (centre_m[0] + away_m * x, centre_m[1] + away_m * y))
    store(spoil.direction, (x, y))
    spoil.line_m = 2.0 * half_m[1] * ahead + length_m * aside
