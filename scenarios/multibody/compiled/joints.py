"""Each of Chrono's joints as rows of the constraint Jacobian, in the world frame.

A constraint C(x, t) = 0 asks for J v+ = -C / h - dC/dt at the end of a step of length h. So a gap is closed within one
step, which is Baumgarte's stabilisation with a gain of 1.

A new kind needs a function that reads its sizes from Chrono, one that gives its conditions, and a line in `KINDS`.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from collect_base.quaternions import conjugate, product
from scenarios.multibody.assembly import wxyz, xyz
from scenarios.multibody.compiled.geometry import AXES, NOTHING, cross, matrix_of
from scenarios.multibody.compiled.values import Number, Numbers, Value, applied, numbers

# Chrono closes a joint's gap within one step, but no faster than this, in m/s or in rad/s.
_FASTEST_RECOVERY = 0.6


class Pose(NamedTuple):
    centre_m: Numbers
    quaternion: Numbers
    axes: Numbers


class JointState(NamedTuple):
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
    """One row of J v+ = `speed`. A body's entries are a wrench about its centre."""

    jacobian: Sequence[Numbers]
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


def _frame_axes(joint: JointState) -> tuple[Numbers, Numbers]:
    """The rows are each frame's x, y and z."""
    first, second = joint.poses
    return (first.axes @ matrix_of(joint.sizes[6:10])).T, (second.axes @ matrix_of(joint.sizes[10:14])).T


def _at_right_angles(joint: JointState, pairs: list[tuple[Numbers, Numbers]], free_axes: list[Numbers]) -> Pivot:
    first_m, second_m, gap_m = joint.ends()
    normals, rates = [cross(a, b) for a, b in pairs], [joint.recovery(a @ b) for a, b in pairs]
    return Pivot((first_m, second_m), joint.recoveries(gap_m), free_axes, normals, rates)


def _hinge(joint: JointState) -> Pivot:
    (x, y, _), (_, _, z) = _frame_axes(joint)
    return _at_right_angles(joint, [(x, z), (y, z)], [z])


def _universal(joint: JointState) -> Pivot:
    (x, _, _), (_, y, _) = _frame_axes(joint)
    return _at_right_angles(joint, [(x, y)], [x, y])


def _ball(joint: JointState) -> Pivot:
    """Chrono's mates hold both bodies at the first one's point, and measure in the second one's frame."""
    (first_m, second_m, gap_m), axes = joint.ends(), _frame_axes(joint)[1]
    return Pivot((first_m, second_m + gap_m), joint.recoveries(axes @ gap_m) @ axes, list(AXES), [], [])


def _weld(joint: JointState, turn: Numbers | None = None, rate_radps: Number = 0.0) -> Pivot:
    first, second = joint.poses
    ours, theirs = product(first.quaternion, joint.sizes[6:10]), product(second.quaternion, joint.sizes[10:14])
    error = numbers(*product(conjugate(theirs), ours if turn is None else product(ours, conjugate(turn))))
    axes = _frame_axes(joint)[1]
    normals = [(error[0] * axis + cross(error[1:], axis)) @ axes for axis in AXES]
    rates = 2 * joint.recoveries(error[1:]) + (0.0, 0.0, rate_radps)
    return _ball(joint)._replace(free_axes=[], normals=normals, rates_radps=list(rates))


def _motor(joint: JointState) -> Pivot:
    angle_rad, rate_radps = joint.target
    half_rad: Number = 0.5 * (angle_rad + joint.sizes[14])
    return _weld(joint, numbers(applied("cos", half_rad), 0.0, 0.0, applied("sin", half_rad)), rate_radps)


def _slider(joint: JointState) -> Pivot:
    shift_m, rate_mps = joint.target
    gap_m, axes = joint.ends()[2], _frame_axes(joint)[1]
    slips_mps = joint.recoveries(axes @ gap_m - numbers(0.0, 0.0, shift_m)) + numbers(0.0, 0.0, rate_mps)
    return _weld(joint)._replace(slip_mps=slips_mps @ axes)


def _direction(apart_m: Numbers) -> tuple[Numbers, Value]:
    length_m = applied("sqrt", sum(apart_m * apart_m))
    return (1 / length_m) * apart_m, length_m


def _rod(joint: JointState) -> list[Condition]:
    first_m, second_m, apart_m = joint.ends()
    along, length_m = _direction(apart_m)
    return [_along(along, first_m, second_m, joint.recovery(length_m - joint.sizes[6]))]


def _idler(joint: JointState) -> list[Condition]:
    """With Chrono's error: the second condition's weights on the first body's turning are not the gap's derivative."""
    first_m, second_m, apart_m = joint.ends()
    axis = joint.poses[0].axes @ joint.sizes[7:]
    (first, second), speed_mps = _along(axis, first_m, second_m, joint.recovery(apart_m @ axis))
    error = numbers(*NOTHING, *cross(first_m, _direction(apart_m)[0]))
    return [*_rod(joint), Condition((first + error, second), speed_mps)]


def _shaft_on_body(joint: JointState) -> list[Condition]:
    return [Condition((numbers(-1.0), numbers(*NOTHING, *joint.poses[0].axes @ joint.sizes)), 0.0)]


def _gears(joint: JointState) -> list[Condition]:
    """As `Assembly.gears` makes them, with no care for the shafts' angles."""
    return [Condition([numbers(ratio) for ratio in joint.sizes], 0.0)]


class Kind(NamedTuple):
    """A joint has a `pivot` or `conditions`."""

    sizes: Callable[[Any], list[float]]
    pivot: Callable[[JointState], Pivot] | None = None
    conditions: Callable[[JointState], list[Condition]] | None = None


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
