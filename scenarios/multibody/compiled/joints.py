"""What each of Chrono's joints asks of the velocities at the end of a step, in the world frame.

A new kind needs a function that reads its sizes from Chrono, one that gives its conditions, and a line in `KINDS`.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from scenarios.multibody.assembly import wxyz, xyz
from scenarios.multibody.compiled.geometry import AXES, NOTHING, conjugate, cross, matrix_of, product
from scenarios.multibody.compiled.values import Number, Numbers, Value, applied, numbers

# Chrono closes a joint's gap within one step, but no faster than this, in m/s or in rad/s.
_FASTEST_RECOVERY = 0.6


class Pose(NamedTuple):
    centre_m: Numbers
    quaternion: Numbers
    axes: Numbers


class Given(NamedTuple):
    """`poses` are those of the joint's bodies. A motor also has its angle at the start of the step, and its rate."""

    poses: Sequence[Pose]
    sizes: Numbers
    steps_per_s: Number
    target: Any

    def recovery(self, gap: Number) -> Number:
        return applied("min", applied("max", -gap * self.steps_per_s, -_FASTEST_RECOVERY), _FASTEST_RECOVERY)

    def recoveries(self, gaps: Numbers) -> Numbers:
        return numbers(*map(self.recovery, gaps))

    def ends(self) -> tuple[Numbers, Numbers, Numbers]:
        """The sizes begin with a point in each body. These are their arms, and the way from the second to the first."""
        first, second = self.poses
        first_m, second_m = first.axes @ self.sizes[:3], second.axes @ self.sizes[3:6]
        return first_m, second_m, first.centre_m - second.centre_m + first_m - second_m


class Condition(NamedTuple):
    """The parts' velocities have this weighted sum. A body's weights are a wrench about its centre."""

    weights: Sequence[Numbers]
    speed: Number


class Pivot(NamedTuple):
    """Two bodies that turn about a common point. All is of the first body, less the same of the second.

    Their points part at `slip_mps`. They turn freely about `free_axes`, and at given rates about the normals.
    """

    arms_m: tuple[Numbers, Numbers]
    slip_mps: Numbers
    free_axes: list[Numbers]
    normals: list[Numbers]
    rates_radps: list[Number]

    def conditions(self) -> list[Condition]:
        held = [_along(axis, *self.arms_m, speed) for axis, speed in zip(AXES, self.slip_mps, strict=True)]
        turns = [numbers(*NOTHING, *normal) for normal in self.normals]
        return held + [Condition((turn, -turn), rate) for turn, rate in zip(turns, self.rates_radps, strict=True)]


def _along(direction: Numbers, first_m: Numbers, second_m: Numbers, speed_mps: Number) -> Condition:
    first, second = (numbers(*direction, *cross(arm_m, direction)) for arm_m in (first_m, second_m))
    return Condition((first, -second), speed_mps)


def _frames(link: Any) -> list[float]:
    first, second = link.GetFrame1Rel(), link.GetFrame2Rel()
    return [*xyz(first.GetPos()), *xyz(second.GetPos()), *wxyz(first.GetRot()), *wxyz(second.GetRot())]


def _frame_axes(given: Given) -> tuple[Numbers, Numbers]:
    """The rows are each frame's x, y and z."""
    first, second = given.poses
    return (first.axes @ matrix_of(given.sizes[6:10])).T, (second.axes @ matrix_of(given.sizes[10:14])).T


def _at_right_angles(given: Given, pairs: list[tuple[Numbers, Numbers]], free_axes: list[Numbers]) -> Pivot:
    first_m, second_m, gap_m = given.ends()
    normals, rates = [cross(a, b) for a, b in pairs], [given.recovery(a @ b) for a, b in pairs]
    return Pivot((first_m, second_m), given.recoveries(gap_m), free_axes, normals, rates)


def _hinge(given: Given) -> Pivot:
    (x, y, _), (_, _, z) = _frame_axes(given)
    return _at_right_angles(given, [(x, z), (y, z)], [z])


def _universal(given: Given) -> Pivot:
    (x, _, _), (_, y, _) = _frame_axes(given)
    return _at_right_angles(given, [(x, y)], [x, y])


def _ball(given: Given) -> Pivot:
    """Chrono's mates hold both bodies at the first one's point, and measure in the second one's frame."""
    (first_m, second_m, gap_m), axes = given.ends(), _frame_axes(given)[1]
    return Pivot((first_m, second_m + gap_m), given.recoveries(axes @ gap_m) @ axes, list(AXES), [], [])


def _weld(given: Given, turn: Numbers | None = None, rate_radps: Number = 0.0) -> Pivot:
    first, second = given.poses
    ours, theirs = product(first.quaternion, given.sizes[6:10]), product(second.quaternion, given.sizes[10:14])
    error = product(conjugate(theirs), ours if turn is None else product(ours, conjugate(turn)))
    axes = _frame_axes(given)[1]
    normals = [(error[0] * axis + cross(error[1:], axis)) @ axes for axis in AXES]
    rates = 2 * given.recoveries(error[1:]) + (0.0, 0.0, rate_radps)
    return _ball(given)._replace(free_axes=[], normals=normals, rates_radps=list(rates))


def _motor(given: Given) -> Pivot:
    angle_rad, rate_radps = given.target
    half_rad: Number = 0.5 * (angle_rad + given.sizes[14])
    return _weld(given, numbers(applied("cos", half_rad), 0.0, 0.0, applied("sin", half_rad)), rate_radps)


def _slider(given: Given) -> Pivot:
    shift_m, rate_mps = given.target
    gap_m, axes = given.ends()[2], _frame_axes(given)[1]
    slips_mps = given.recoveries(axes @ gap_m - numbers(0.0, 0.0, shift_m)) + numbers(0.0, 0.0, rate_mps)
    return _weld(given)._replace(slip_mps=slips_mps @ axes)


def _direction(apart_m: Numbers) -> tuple[Numbers, Value]:
    length_m = applied("sqrt", sum(apart_m * apart_m))
    return (1 / length_m) * apart_m, length_m


def _rod(given: Given) -> list[Condition]:
    first_m, second_m, apart_m = given.ends()
    along, length_m = _direction(apart_m)
    return [_along(along, first_m, second_m, given.recovery(length_m - given.sizes[6]))]


def _idler(given: Given) -> list[Condition]:
    """With Chrono's error: the second condition's weights on the first body's turning are not the gap's derivative."""
    first_m, second_m, apart_m = given.ends()
    axis = given.poses[0].axes @ given.sizes[7:]
    (first, second), speed_mps = _along(axis, first_m, second_m, given.recovery(apart_m @ axis))
    error = numbers(*NOTHING, *cross(first_m, _direction(apart_m)[0]))
    return [*_rod(given), Condition((first + error, second), speed_mps)]


def _shaft_on_body(given: Given) -> list[Condition]:
    return [Condition((numbers(-1.0), numbers(*NOTHING, *given.poses[0].axes @ given.sizes)), 0.0)]


def _gears(given: Given) -> list[Condition]:
    """As `Assembly.gears` makes them, with no care for the shafts' angles."""
    return [Condition([numbers(ratio) for ratio in given.sizes], 0.0)]


class Kind(NamedTuple):
    """A joint has a `pivot` or `conditions`."""

    sizes: Callable[[Any], list[float]]
    pivot: Callable[[Given], Pivot] | None = None
    conditions: Callable[[Given], list[Condition]] | None = None


MOTORS = "ChLinkMotorRotationAngle", "ChLinkMotorLinearPosition"
KINDS = {
    "ChLinkRevolute": Kind(_frames, _hinge),
    "ChLinkUniversal": Kind(_frames, _universal),
    "ChLinkMateSpherical": Kind(_frames, _ball),
    "ChLinkMateFix": Kind(_frames, _weld),
    "ChLinkMotorRotationAngle": Kind(lambda link: [*_frames(link), link.GetAngleOffset()], _motor),
    "ChLinkMotorLinearPosition": Kind(_frames, _slider),
    "ChLinkDistance": Kind(
        lambda link: [*xyz(link.GetEndPoint1Rel()), *xyz(link.GetEndPoint2Rel()), link.GetImposedDistance()],
        conditions=_rod,
    ),
    "ChLinkRevoluteSpherical": Kind(
        lambda link: [
            *xyz(link.GetPoint1Rel()),
            *xyz(link.GetPoint2Rel()),
            link.GetImposedDistance(),
            *xyz(link.GetDir1Rel()),
        ],
        conditions=_idler,
    ),
    "ChShaftBodyRotation": Kind(lambda link: [*xyz(link.GetShaftDirection())], conditions=_shaft_on_body),
    "ChShaftsPlanetary": Kind(
        lambda link: [link.GetTransmissionR1(), link.GetTransmissionR2(), link.GetTransmissionR3()], conditions=_gears
    ),
}
