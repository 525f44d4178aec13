"""Where the band is pressed by soil.

Round a pulley it is stiff. Between two it gives way most in the middle, so the pressure peaks under the road wheels.
"""

import math

import numpy as np

from collect_base.jit import inline, subroutine
from collect_base.records import Scratch
from collect_base.types import Floats
from collect_base.vectors import ZERO, Vector, across, add, along, cross, dot, norm, scale, store, subtract, vector
from scenarios.multibody.exchange import Exchange, add_load, position, velocity
from scenarios.vehicles.tracked.band_contact import BandShape, BandTouch
from scenarios.vehicles.tracked.layout import HULL, IDLER, PULLEYS, SIDES, SPROCKET
from scenarios.vehicles.tracked.running_gear import Pulleys, push_pulley
from scenarios.vehicles.tracked.specification import BAND
from terrain.obstacles.solids import GROUND
from terrain.scm.grid import node_at
from terrain.scm.law import LEAST_UPWARDS, Bed, Point, Presser, press, throw
from terrain.scm.wheel import nodes_across, nodes_within
from terrain.surface import surface

_WIDTH_M, _WHEEL_M_PER_PA, _SPAN_M_PER_PA = BAND.width_m, BAND.wheel_compliance_m_per_pa, BAND.span_compliance_m_per_pa
# As a `Presser` has it: a road wheel's mass, over the area that it bears
_LEAST_KGPM2 = 500.0


class BandInSoil(Scratch):
    """Of one side at a time, as (x, z) in the hull from its sprocket: each pulley's centre, and each span's ends."""

    centres_m: Floats = np.zeros((PULLEYS, 2))
    spans_m: Floats = np.zeros((PULLEYS - 1, 2, 2))
    pushes_n: Floats = np.zeros((PULLEYS, 3))
    # By side
    loads_n: Floats = np.zeros(SIDES)


@subroutine
def press_band(
    bed: Bed,
    side: int,
    shape: BandShape,
    work: BandInSoil,
    touch: BandTouch,
    pulleys: Pulleys,
    band_mps: float,
    exchange: Exchange,
) -> None:
    """It adds the loads to the exchange, and to the track's thrust."""
    grid, spacing_m, forward, left = bed.grid, bed.grid.spacing_m, vector(pulleys.forward), vector(pulleys.left)
    upwards, origin_m, spin_radps = cross(forward, left), vector(pulleys.centres_m[side, 0]), vector(pulleys.hull_radps)
    hull_m, hull_mps = position(exchange, HULL), velocity(exchange, HULL)
    _trace(shape, work, pulleys, side, upwards)
    up = surface(grid.top[0], grid.top[1], grid.top[2], hull_m[0], hull_m[1])[1]
    presser = Presser(side, _WIDTH_M, up, math.inf, _LEAST_KGPM2, _LEAST_KGPM2, norm(hull_mps), 0.0)
    front_m, rear_m = shape.tires[SPROCKET].radius_m, work.centres_m[IDLER, 0] - shape.tires[IDLER].radius_m
    half_m, edge_m = (front_m - rear_m) / 2, (_WIDTH_M + spacing_m) / 2
    middle_m = along(along(origin_m, front_m - half_m, forward), -front_m, upwards)

    rubbing_n = moment_nm = ZERO
    reach_x_m = half_m * abs(forward[0]) + edge_m * abs(left[0]) + 2.0 * front_m * abs(upwards[0])
    reach_y_m = half_m * abs(forward[1]) + edge_m * abs(left[1]) + 2.0 * front_m * abs(upwards[1])
    work.loads_n[side], strip_m = (
        0.0,
        edge_m + (3.0 * front_m + half_m * abs(forward[2])) * abs(left[2]) / max(upwards[2], 0.1),
    )
    for j in nodes_within(middle_m[1], reach_y_m, 1.0 / spacing_m):
        offset_y_m = (j * spacing_m - middle_m[1]) * left[1]
        for i in nodes_across(middle_m[0], reach_x_m, left[0], offset_y_m, strip_m, 1.0 / spacing_m):
            node = node_at(grid, i, j)
            point_m = i * spacing_m, j * spacing_m, node.surface_m
            offset_m = subtract(point_m, origin_m)
            x_m, y_m, z_m = dot(offset_m, forward), dot(offset_m, left), dot(offset_m, upwards)
            if not (abs(y_m) < edge_m and rear_m < x_m < front_m and z_m < 2.0 * front_m):
                continue
            band_m, (inwards_x, inwards_z), pulley, share = _underside(shape, work, x_m)
            normal = along(scale(inwards_x, forward), inwards_z, upwards)
            if not (z_m > band_m and normal[2] > LEAST_UPWARDS and inwards_z > LEAST_UPWARDS):
                continue
            point_m, run = along(point_m, band_m - z_m, upwards), cross(left, normal)
            arm_m, behind = subtract(point_m, hull_m), min(pulley + 1, IDLER)
            # It is pressed with its pulleys, and sheared with the hull.
            centre_m = _between(pulleys.centres_m[side], pulley, behind, share)
            pulleys_mps = _between(pulleys.centres_mps[side], pulley, behind, share)
            leaving_mps = dot(add(pulleys_mps, cross(spin_radps, subtract(point_m, centre_m))), normal)
            sliding_mps = along(across(add(hull_mps, cross(spin_radps, arm_m)), normal), -band_mps, run)
            point = Point(
                (z_m - band_m) * inwards_z / normal[2],
                normal,
                along(sliding_mps, leaving_mps, normal),
                min((edge_m - abs(y_m)) / spacing_m, 1.0),
                scale(math.copysign(1.0, y_m), left),
                _WHEEL_M_PER_PA + 4.0 * share * (1.0 - share) * _SPAN_M_PER_PA,
                0.0,
            )
            push = press(bed, presser, i, j, node, point)
            store(work.pushes_n[pulley], along(vector(work.pushes_n[pulley]), (1.0 - share) * push.load_n, normal))
            store(work.pushes_n[behind], along(vector(work.pushes_n[behind]), share * push.load_n, normal))
            rubbing_n = add(rubbing_n, push.rubbing_n)
            moment_nm = add(moment_nm, cross(arm_m, along(push.rubbing_n, push.load_n, normal)))
            touch.thrust_n[side] += dot(push.rubbing_n, run)
            work.loads_n[side] += push.load_n

    if bed.spoils[side].area_m2:
        for pulley in range(PULLEYS):
            push_n, centre_m = vector(work.pushes_n[pulley]), vector(pulleys.centres_m[side, pulley])
            push_pulley(exchange, side, pulley, push_n, centre_m)
            moment_nm = subtract(moment_nm, cross(subtract(centre_m, hull_m), push_n))
        add_load(exchange, HULL, rubbing_n, moment_nm)
        touch.classes[side] = max(touch.classes[side], GROUND)
        throw(bed, side, middle_m, hull_mps, left, (half_m, _WIDTH_M / 2))


@inline
def _between(rows: Floats, first: int, second: int, share: float) -> Vector:
    return along(scale(1.0 - share, vector(rows[first])), share, vector(rows[second]))


@inline
def _trace(shape: BandShape, work: BandInSoil, pulleys: Pulleys, side: int, upwards: Vector) -> None:
    forward = vector(pulleys.forward)
    for pulley in range(PULLEYS):
        centre_m = subtract(vector(pulleys.centres_m[side, pulley]), vector(pulleys.centres_m[side, 0]))
        store(work.centres_m[pulley], (dot(centre_m, forward), dot(centre_m, upwards)))
        store(work.pushes_n[pulley], ZERO)
        for end in range(2):
            if SPROCKET <= pulley - end < IDLER:
                end_m = along(centre_m, shape.tires[pulley].radius_m, vector(pulleys.outwards[side, pulley - end]))
                store(work.spans_m[pulley - end, end], (dot(end_m, forward), dot(end_m, upwards)))


@inline
def _underside(shape: BandShape, work: BandInSoil, x_m: float) -> tuple[float, tuple[float, float], int, float]:
    """Its height and its inward normal there, the pulley at or ahead of it, and its share of the way to the next."""
    pulley = SPROCKET
    while pulley < IDLER and x_m < work.spans_m[pulley, 1, 0]:
        pulley += 1
    if pulley < IDLER and x_m < work.spans_m[pulley, 0, 0]:
        span_m = work.spans_m[pulley]
        back_m, rise_m = span_m[0, 0] - span_m[1, 0], span_m[1, 1] - span_m[0, 1]
        share, per_m = (span_m[0, 0] - x_m) / back_m, 1.0 / math.sqrt(back_m * back_m + rise_m * rise_m)
        return span_m[0, 1] + share * rise_m, (rise_m * per_m, back_m * per_m), pulley, share
    radius_m = shape.tires[pulley].radius_m
    sine = (work.centres_m[pulley, 0] - x_m) / radius_m
    cosine = math.sqrt(max(1.0 - sine * sine, 0.0))
    return work.centres_m[pulley, 1] - radius_m * cosine, (sine, cosine), pulley, 0.0
