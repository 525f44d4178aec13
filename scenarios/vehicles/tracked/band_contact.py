"""Where the band is pressed by the ground and by obstacles.

Round a pulley the band is a stiff tire. Between two pulleys it is a row of balls as wide as itself, which gives way as
a string does, and hands its load to the two by the lever rule. Its top run lies within the hull.
"""

import math
from collections.abc import Sequence

import numpy as np

from collect_base.jit import inline, subroutine
from collect_base.records import Parameters, Scratch, State, array_of
from collect_base.types import Floats, Integers
from collect_base.vectors import (
    ZERO,
    Vector,
    across,
    add,
    along,
    cross,
    dot,
    norm,
    scale,
    store,
    subtract,
    vector,
)
from scenarios.multibody.exchange import Exchange, add_load, position
from scenarios.vehicles.contact.carcass import Carcass
from scenarios.vehicles.contact.envelope import (
    BALLS,
    RIM_BALLS,
    Ring,
    new_ring,
    new_row,
    place_row,
    touch_ground,
    touch_obstacles,
)
from scenarios.vehicles.contact.pressure import Sidewall, list_pushes
from scenarios.vehicles.contact.rubbing import Patch, add_touch, clear, leading, middle_of, new_bristle
from scenarios.vehicles.contact.wheel import TireWork, find_pressure, largest_bend, new_tire_work, plane_under
from scenarios.vehicles.running.support import RigidSurfaces
from scenarios.vehicles.tracked.layout import HULL, IDLER, PLACES, PULLEYS, SIDES, SPROCKET, STATIONS
from scenarios.vehicles.tracked.parameters import Parts
from scenarios.vehicles.tracked.running_gear import Pulleys, push_pulley
from scenarios.vehicles.tracked.specification import BAND
from terrain.nearest import Mesh, Relief, cells_under, survey
from terrain.obstacles.search import grown, next_facet, with_point
from terrain.obstacles.solids import NOTHING
from terrain.surface import surface

_SPAN_BALLS = 11
# A span lies this far inside the wheels' tangent. What their rubber gives on a plane must not load it.
_INSET_M = 0.015
# Of a ball's radius. A thin wall that gets further stands between two balls, and no longer lifts them.
_PIERCED_SHARE = 0.85
# A span's load changes by its own size for each of these at which it is pressed in.
_DAMPED_MPS = 4.0
# Where the rubber is squeezed flat, and how much stiffer it then is
_RUBBER_M, _RIM_STIFFNESS = 0.05, 2.0


class BandShape(Parameters):
    """`tires` are by pulley. A span's load is its stiffness times its deflection, and its stiffening times the cube."""

    tires: Sequence[Carcass]
    span: Ring
    span_stiffness_npm: float
    span_stiffening_npm3: float
    sprocket_radius_m: float


class BandSides(State):
    sidewalls: Sequence[Sidewall] = array_of(Sidewall(), copies=SIDES * PULLEYS)


class Grip(Scratch):
    """A place where the band can be sheared. The arm leads there from the hull's centre of mass.

    `forward` is against the band's run, and shorter than 1 where that is not along the surface.
    """

    load_n: float = 0.0
    friction: float = 0.0
    arm_m: Floats = np.zeros(3)
    forward: Floats = np.zeros(3)
    sideways: Floats = np.zeros(3)


class BandTouch(Scratch):
    """The grips go from sprocket to idler, on the left and then on the right. The next three are by side."""

    grips: Sequence[Grip] = array_of(Grip(), copies=SIDES * PLACES)
    classes: Integers = np.zeros(SIDES, int)
    class_loads_n: Floats = np.zeros(SIDES)
    # What the ground does to hold the band back
    thrust_n: Floats = np.zeros(SIDES)
    tires: TireWork = new_tire_work(SIDES * PULLEYS)
    reliefs: Sequence[Relief] = array_of(Relief(), copies=SIDES * (PULLEYS - 1))
    patch: Patch = Patch()
    pierced: bool = False


def new_band_shape(parts: Parts, tension_n: float, step_s: float) -> BandShape:
    """A string of length L and tension T bears 4 T d / L when its middle is pressed in by d."""
    ball_m, rubber_m, span_m = BAND.width_m / 2, parts.shoe["Height"] / 2, parts.spacing_m
    end = BAND.end_wheel_stiffness_npm, BAND.end_wheel_damping_nspm
    laws = end, *[(BAND.road_wheel_stiffness_npm, BAND.road_wheel_damping_nspm)] * STATIONS, end
    tires = (
        Carcass(
            radius_m=radius_m,
            stiffness_npm=stiffness_npm,
            stiffening_npm2=0.0,
            damping_nspm=damping_nspm,
            rim_contact_m=_RUBBER_M,
            rim_stiffness_npm=_RIM_STIFFNESS * stiffness_npm,
            ring=new_ring(radius_m, ball_m, BALLS),
            rim=new_ring(radius_m - _RUBBER_M, ball_m - _RUBBER_M, RIM_BALLS),
            bristle=new_bristle(parts.shoes_per_wheel_kg, step_s),
        )
        for radius_m, (stiffness_npm, damping_nspm) in zip(parts.band_radii_m + rubber_m, laws, strict=True)
    )
    return BandShape(
        tires=array_of(*tires),
        span=new_row(ball_m, span_m / _SPAN_BALLS),
        span_stiffness_npm=4 * tension_n / span_m,
        span_stiffening_npm3=BAND.span_stiffening_npm3,
        sprocket_radius_m=parts.sprocket_radius_m,
    )


@inline
def press_bands(
    shape: BandShape,
    sides: BandSides,
    touch: BandTouch,
    pulleys: Pulleys,
    sprockets_radps: Floats,
    mesh: Mesh,
    surfaces: RigidSurfaces,
    exchange: Exchange,
    step_s: float,
) -> float:
    """It adds all loads but the grips' shear to the exchange, and returns the energy in the band."""
    stored_j, touch.pierced = 0.0, False
    for side in range(SIDES):
        touch.classes[side], touch.class_loads_n[side], touch.thrust_n[side] = NOTHING, 0.0, 0.0
        band_mps = sprockets_radps[side] * shape.sprocket_radius_m
        for pulley in range(PULLEYS):
            stored_j += _press_pulley(
                shape, sides, touch, pulleys, side, pulley, band_mps, mesh, surfaces, exchange, step_s
            )
        for pulley in range(SPROCKET, IDLER):
            stored_j += _press_span(shape, touch, pulleys, side, pulley, mesh, surfaces, exchange)
    return stored_j


@inline
def _press_pulley(
    shape: BandShape,
    sides: BandSides,
    touch: BandTouch,
    pulleys: Pulleys,
    side: int,
    pulley: int,
    band_mps: float,
    mesh: Mesh,
    surfaces: RigidSurfaces,
    exchange: Exchange,
    step_s: float,
) -> float:
    tire, number, grip = shape.tires[pulley], side * PULLEYS + pulley, touch.grips[side * PLACES + 2 * pulley]
    wheel = centre_m, axis = vector(pulleys.centres_m[side, pulley]), vector(pulleys.left)
    spin_radps = along(vector(pulleys.hull_radps), band_mps / tire.radius_m, axis)
    motion, plane = (vector(pulleys.centres_mps[side, pulley]), spin_radps), plane_under(tire, mesh, wheel)
    pressure = find_pressure(
        tire, touch.tires, sides.sidewalls[number], number, wheel, plane, motion, mesh, surfaces, step_s
    )
    grip.load_n = pressure.tread_n
    if pressure.touch_class == NOTHING:
        return 0.0
    push_pulley(exchange, side, pulley, pressure.force_n, centre_m)
    add_load(exchange, HULL, ZERO, pressure.moment_nm)
    touch.thrust_n[side] -= dot(pressure.moment_nm, axis) / tire.radius_m  # its edge rubs
    _note_class(touch, side, pressure.touch_class, norm(pressure.force_n))

    inwards, sine = pressure.inwards, pressure.sine
    point_m = along(along(centre_m, -pressure.lever_m, inwards), pressure.offset_m, axis)
    grip.friction = pressure.friction
    store(grip.arm_m, subtract(point_m, position(exchange, HULL)))
    store(grip.forward, cross(axis, inwards))
    store(grip.sideways, along(scale(math.sqrt(max(1.0 - sine * sine, 0.0)), axis), -sine, inwards))
    return pressure.stored_j


@inline
def _press_span(
    shape: BandShape,
    touch: BandTouch,
    pulleys: Pulleys,
    side: int,
    pulley: int,
    mesh: Mesh,
    surfaces: RigidSurfaces,
    exchange: Exchange,
) -> float:
    """Of the one behind this pulley."""
    touch.grips[side * PLACES + 2 * pulley + 1].load_n = 0.0
    outwards, relief = vector(pulleys.outwards[side, pulley]), touch.reliefs[side * (PULLEYS - 1) + pulley]
    from_m = along(vector(pulleys.centres_m[side, pulley]), shape.tires[pulley].ring.core_m - _INSET_M, outwards)
    to_m = along(vector(pulleys.centres_m[side, pulley + 1]), shape.tires[pulley + 1].ring.core_m - _INSET_M, outwards)
    box_m, facets = grown(with_point((from_m, from_m), to_m), shape.span.ball_m), len(surfaces.obstacles.facets)
    survey(relief, mesh, cells_under(mesh, box_m[0], box_m[1]))
    first = next_facet(surfaces.obstacles, box_m, 0) if facets else 0
    if first == facets and _clears_the_ground(from_m, to_m, shape.span.ball_m, mesh, relief):
        return 0.0
    envelope, work, left = touch.tires.envelope, touch.tires.pressure, vector(pulleys.left)
    place_row(envelope, from_m, to_m, _SPAN_BALLS)
    touch_ground(envelope, shape.span, shape.span, left, mesh, relief, surfaces)
    touch_obstacles(envelope, shape.span, shape.span, left, box_m, first, surfaces)
    work.count = 0
    pressed = list_pushes(shape.span, envelope, work, (from_m, left), 0, envelope.of_tire)
    if not work.count:
        return 0.0
    return _load_span(shape, touch, pulleys, side, pulley, pressed, from_m, subtract(to_m, from_m), exchange)


@inline
def _clears_the_ground(from_m: Vector, to_m: Vector, ball_m: float, mesh: Mesh, relief: Relief) -> bool:
    """The ground is nowhere further above the plane under its middle than its bend allows."""
    x_m, y_m, z_m = scale(0.5, add(from_m, to_m))
    (height_m, up), half_m = surface(mesh[0], mesh[1], mesh[2], x_m, y_m), scale(0.5, subtract(to_m, from_m))
    gap_m = (z_m - height_m) * up[2] - abs(dot(half_m, up)) - ball_m
    return gap_m > largest_bend(relief, up) * (abs(half_m[0]) + abs(half_m[1]) + ball_m)


@subroutine
def _load_span(
    shape: BandShape,
    touch: BandTouch,
    pulleys: Pulleys,
    side: int,
    pulley: int,
    pressed: tuple[float, float],
    from_m: Vector,
    way_m: Vector,
    exchange: Exchange,
) -> float:
    """`pressed` is what `list_pushes` gave."""
    work, patch, envelope, (deflection_m, per_weight) = touch.tires.pressure, touch.patch, touch.tires.envelope, pressed
    for ball in range(_SPAN_BALLS):
        touch.pierced |= envelope.deepest[ball].depth_m > _PIERCED_SHARE * shape.span.ball_m
    clear(patch)
    ends_m = vector(pulleys.centres_m[side, pulley]), vector(pulleys.centres_m[side, pulley + 1])
    whole = rear = turning_m = ZERO
    for number in range(work.count):
        push = work.pushes[number]
        normal, weight, point_m = vector(push.normal), per_weight * push.weight, add(from_m, vector(push.arm_m))
        share = min(max(dot(vector(push.arm_m), way_m) / dot(way_m, way_m), 0.0), 1.0)
        offset_m = subtract(point_m, along(ends_m[0], share, subtract(ends_m[1], ends_m[0])))
        whole, rear = along(whole, weight, normal), along(rear, share * weight, normal)
        turning_m = along(turning_m, weight, cross(offset_m, normal))
        add_touch(patch, weight, push.friction, normal, subtract(point_m, position(exchange, HULL)))
        _note_class(touch, side, push.touch_class, weight * shape.span_stiffness_npm * deflection_m)

    front, speeds_mps = subtract(whole, rear), pulleys.centres_mps[side]
    leaving_mps = dot(front, vector(speeds_mps[pulley])) + dot(rear, vector(speeds_mps[pulley + 1]))
    leaving_mps += dot(turning_m, vector(pulleys.hull_radps))
    stiffened_npm = shape.span_stiffening_npm3 * deflection_m**2
    load_n = (shape.span_stiffness_npm + stiffened_npm) * deflection_m * max(1.0 - leaving_mps / _DAMPED_MPS, 0.0)
    push_pulley(exchange, side, pulley, scale(load_n, front), ends_m[0])
    push_pulley(exchange, side, pulley + 1, scale(load_n, rear), ends_m[1])
    add_load(exchange, HULL, ZERO, scale(load_n, turning_m))

    grip, (arm_m, normal) = touch.grips[side * PLACES + 2 * pulley + 1], middle_of(patch)
    forward = across(scale(-1.0 / norm(way_m), way_m), normal)
    grip.load_n, grip.friction = load_n * norm(whole), patch.friction / patch.load
    store(grip.arm_m, arm_m)
    store(grip.forward, forward)
    store(grip.sideways, scale(1.0 / (norm(forward) + 1e-300), cross(normal, forward)))
    return (shape.span_stiffness_npm / 2 + stiffened_npm / 4) * deflection_m**2


@inline
def _note_class(touch: BandTouch, side: int, touch_class: int, load_n: float) -> None:
    so_far = touch.classes[side], touch.class_loads_n[side]
    touch.classes[side], touch.class_loads_n[side] = leading(so_far, (touch_class, load_n))
