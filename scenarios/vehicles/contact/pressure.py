"""From the depths of a tire's balls to its load.

They make one deflection, D = (gauge times the sum of d^3)^(2/7), which on a plane is the plane's depth. The load is
the tire's law at D, along the gradient of D. So it is the plane's load on a plane and makes no energy anywhere, and an
edge, which presses fewer balls, is softer.

The tread is one belt, so all its touches share one slip. The sidewall rubs as a body does.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from collect_base.jit import inline, subroutine
from collect_base.records import Scratch, State, array_of
from collect_base.types import Floats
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
    smoothstep,
    store,
    subtract,
    vector,
)
from scenarios.vehicles.contact.carcass import Carcass, elastic_j, elastic_n
from scenarios.vehicles.contact.envelope import Envelope, Ring, Touch, Wheel, touch_point_m, wheel_plane
from scenarios.vehicles.contact.rubbing import Patch, add_touch, clear, leading, rub
from terrain.obstacles.search import MOST_PROBES
from terrain.obstacles.solids import NOTHING

# Of the camber. Between these the shoulder hands over from the tread to the sidewall.
_TREAD_SINE, _SIDEWALL_SINE = 0.65, 0.9
_QUARTERS = 4


class Sidewall(State):
    shear_m: Floats = np.zeros((_QUARTERS, 3))
    touching: bool = False


class _Push(Scratch):
    """`weight` is the sum's change with this touch's depth, over 3."""

    weight: float = 0.0
    normal: Floats = np.zeros(3)
    inwards: Floats = np.zeros(3)
    arm_m: Floats = np.zeros(3)
    friction: float = 0.0
    touch_class: int = 0
    tread_share: float = 0.0


class PressureWork(Scratch):
    """The first `count` pushes are real."""

    count: int = 0
    pushes: Sequence[_Push] = array_of(_Push(), copies=2 * MOST_PROBES)
    quarters: Sequence[Patch] = array_of(Patch(), copies=_QUARTERS)


class Pressure(NamedTuple):
    """The force and the moment are all but the tread's shear. The last five are means over the tread's load.

    `inwards` is of unit vectors, and so shorter than 1 where the tread touches on several sides.
    """

    force_n: Vector
    moment_nm: Vector
    stored_j: float
    rim_n: float
    touch_class: int
    tread_n: float
    inwards: Vector
    sine: float
    lever_m: float
    offset_m: float
    friction: float


@subroutine
def pressure_on(
    tire: Carcass,
    envelope: Envelope,
    work: PressureWork,
    sidewall: Sidewall,
    wheel: Wheel,
    motion: tuple[Vector, Vector],
    step_s: float,
) -> Pressure:
    """`motion` is the wheel's velocity and its angular velocity."""
    axis, work.count = wheel[1], 0
    deflection_m, per_weight = list_pushes(tire.ring, envelope, work, wheel, 0, envelope.of_tire)
    of_tire, swing_radps, leaving_mps = work.count, across(motion[1], axis), 0.0
    for number in range(of_tire):
        push = work.pushes[number]
        leaving_mps += (
            per_weight * push.weight * dot(add(motion[0], cross(swing_radps, vector(push.arm_m))), vector(push.normal))
        )
    undamped_n = elastic_n(tire, deflection_m)
    tire_n = max(undamped_n - tire.damping_nspm * leaving_mps, 0.0)
    on_rim_m, rim_per_weight = list_pushes(tire.rim, envelope, work, wheel, envelope.of_tire, envelope.probes.count)
    rim_n = tire.rim_stiffness_npm * on_rim_m
    stored_j = elastic_j(tire, deflection_m) + rim_n * on_rim_m / 2

    force_n = moment_nm = inwards = ZERO
    tread_n = counted = sine = lever_m = offset_m = friction = 0.0
    was_touching, sidewall.touching, touched = sidewall.touching, False, (NOTHING, 0.0)
    for number in range(work.count):
        push, is_rims = work.pushes[number], number >= of_tire
        normal, arm_m = vector(push.normal), vector(push.arm_m)
        load_n = push.weight * (rim_n * rim_per_weight if is_rims else tire_n * per_weight)
        force_n, moment_nm = along(force_n, load_n, normal), along(moment_nm, load_n, cross(arm_m, normal))
        touched, tread_n = leading(touched, (push.touch_class, push.weight)), tread_n + push.tread_share * load_n
        if push.tread_share < 1.0:
            _press_sidewall(work, sidewall, axis, push, (1.0 - push.tread_share) * load_n)
        share = push.tread_share * (load_n if is_rims else push.weight * undamped_n * per_weight)
        counted, inwards = counted + share, along(inwards, share, vector(push.inwards))
        sine, friction = sine + share * dot(normal, axis), friction + share * push.friction
        lever_m, offset_m = lever_m - share * dot(arm_m, vector(push.inwards)), offset_m + share * dot(arm_m, axis)
    moment_nm = across(moment_nm, axis)  # a whole ring would have none about its axis

    if sidewall.touching or was_touching:
        for number in range(_QUARTERS):
            quarter = work.quarters[number]
            normal_n = quarter.load if sidewall.touching else 0.0
            rubbing_n, rubbing_nm, sheared_j = rub(
                tire.bristle, quarter, normal_n, sidewall.shear_m[number], motion, step_s
            )
            force_n, moment_nm, stored_j = add(force_n, rubbing_n), add(moment_nm, rubbing_nm), stored_j + sheared_j
    per_n = 1.0 / counted if counted > 0.0 else 0.0
    means = per_n * sine, per_n * lever_m, per_n * offset_m, per_n * friction
    return Pressure(force_n, moment_nm, stored_j, rim_n, touched[0], tread_n, scale(per_n, inwards), *means)


@subroutine
def list_pushes(
    ring: Ring, envelope: Envelope, work: PressureWork, wheel: Wheel, first: int, stop: int
) -> tuple[float, float]:
    """Of these balls. Returns their deflection, and its change with a touch's depth over that push's weight."""
    depths_m3 = 0.0
    for number in range(first, stop):
        deepest, second = envelope.deepest[number], envelope.second[number]
        if deepest.depth_m > 0.0:
            core_m, weight = subtract(vector(envelope.probes.points_m[number]), wheel[0]), deepest.depth_m**2
            depths_m3 += weight * deepest.depth_m
            if second.depth_m > 0.0:
                alike = max(dot(vector(deepest.normal), vector(second.normal)), 0.0)
                left_m = second.depth_m - alike * deepest.depth_m
                if left_m > 0.0:
                    depths_m3, weight = depths_m3 + left_m**3, weight - alike * left_m**2
                    _list_push(work, ring, core_m, wheel[1], second, left_m**2)
            _list_push(work, ring, core_m, wheel[1], deepest, weight)
    if depths_m3 == 0.0:
        return 0.0, 0.0
    deflection_m = (ring.gauge * depths_m3) ** (2 / 7)
    return deflection_m, 6 / 7 * deflection_m / depths_m3


@inline
def _list_push(work: PressureWork, ring: Ring, core_m: Vector, axis: Vector, touch: Touch, weight: float) -> None:
    push, (arm_m, inwards) = work.pushes[work.count], touch_point_m(ring.ball_m, core_m, axis, touch)
    work.count += 1
    push.weight, push.friction, push.touch_class = weight, touch.friction, touch.touch_class
    store(push.normal, vector(touch.normal))
    store(push.inwards, inwards)
    store(push.arm_m, arm_m)
    on_sidewall = smoothstep((abs(dot(vector(touch.normal), axis)) - _TREAD_SINE) / (_SIDEWALL_SINE - _TREAD_SINE))
    push.tread_share = 1.0 - on_sidewall if dot(core_m, inwards) < -0.5 * norm(core_m) else 0.0


@subroutine
def _press_sidewall(work: PressureWork, sidewall: Sidewall, axis: Vector, push: _Push, load_n: float) -> None:
    if not sidewall.touching:
        sidewall.touching = True
        for quarter in work.quarters:
            clear(quarter)
    arm_m, (down, forward) = vector(push.arm_m), wheel_plane(axis)
    below_m, ahead_m = dot(arm_m, down), dot(arm_m, forward)
    quarter = work.quarters[(below_m > ahead_m) + 2 * (below_m > -ahead_m)]
    add_touch(quarter, load_n, push.friction, vector(push.normal), arm_m)
