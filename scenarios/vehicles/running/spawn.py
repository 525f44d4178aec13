"""Let a vehicle come to rest on level ground, and put it onto any ground, at rest or rolling."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from collect_base.quaternions import about_z, frame_axes, product, rotate
from collect_base.rotations import axes, heading
from drivers.start import Start
from scenarios.health.endings import check_start
from scenarios.multibody.assembly import Pose, frame, xyz
from scenarios.multibody.exchange import ACCELERATION, ANGULAR_VELOCITY, CENTRE, ROTATION, VELOCITY
from scenarios.rollout import Playback, roll_out
from scenarios.scene import Progress
from scenarios.vehicles.running.core_world import CoreWorld
from scenarios.vehicles.running.support import Support
from scenarios.vehicles.running.world import Setup
from terrain import Ground

BRAKED = Playback(np.array([[0.0, 0.0, 1.0]]))
_SETTLING_STEP_S = 0.005
# A heavy load at one end still rocks a little. Tipping over is faster.
_TIPPING_RADPS = 0.25
_REMEDY = "move the payload towards the middle, or lighten it"
_IN_THE_WAY = (
    "the start cannot settle: something is in the vehicle's way at x = {0.real:.1f}, y = {0.imag:.1f}; move it"
)
_GUIDING_S = 0.02
_LEAST_LIFT_M, _HIGHEST_LIFT_M = 0.005, 1.5
_PEDAL_PER_MPS, _STEERING_PER_RADPS = 1.0, 0.7
# At a crawl a torque converter answers late, and the pedal alone would swing.
_BOOST_PER_MPS = 30.0
_NO_ROWS = range(2**62, 2**62)
_UNITS = np.eye(4).tolist()


def unrecorded(support: Support, step_s: float) -> Setup:
    return Setup(support, step_s, _NO_ROWS)


def on_ice(ground_m: float, step_s: float = _SETTLING_STEP_S) -> Setup:
    """For settling, so that the wheels keep no sideways preload."""
    ice = Ground(np.full((2, 2), ground_m), length_m=1.0, width_m=1.0, friction=1e-3)
    return unrecorded(Support(ice), step_s)


def resting_poses(world: CoreWorld, duration_s: float, remedy: str = _REMEDY) -> list[Pose]:
    """Of a world `on_ice`, in the level frame on the ground under its reference point."""
    roll_out(world, BRAKED, round(duration_s / world.tick_s), lambda _: None)
    world.stepper.write()
    chassis = world.assembly.bodies[0]
    if world.end:
        check_start(world.end.reason, 0, remedy)
    if not chassis.GetAngVelParent().Length() <= _TIPPING_RADPS:
        raise ValueError(f"the start cannot settle: the vehicle is tipping over; {remedy}")
    x_m, y_m, _ = world.position_m()
    level = axes(xyz(chassis.GetRot().GetAxisX()), (0, 0, 1))
    return world.assembly.poses_in(frame((x_m, y_m, world.setup.ground.heights_m[0, 0]), level))


def spawn(
    world: CoreWorld,
    poses: Sequence[Pose],
    start: Start | None,
    lead_in_s: float,
    progress: Progress,
    lift_m: float = 0.0,
) -> None:
    """Without a start, the vehicle is set down at the origin. With one, it drives up to it for `lead_in_s`."""
    world.rest_in(poses)
    if start is None:
        _set_down(world, poses, 0j, 0.0, lift_m)
        return
    steps = max(round(_GUIDING_S / world.tick_s), 1)
    tick = -steps * round(lead_in_s / world.tick_s / steps)
    _set_down(world, poses, *start.on_the_way(tick * world.tick_s), lift_m)
    world.tick = tick
    world.spin_up(start.speed_mps)
    world.stepper.read()
    _guide(world, start)
    steering, pedal, boost = start.applied_steering or 0.0, 0.0 if start.speed_mps else -1.0, 0.0
    while world.tick < 0:
        progress(0.0)
        world.advance(np.tile([steering, min(max(pedal + boost, 0.0), 1.0), max(-pedal, 0.0)], (steps, 1)))
        if world.end:
            behind = f" and for {lead_in_s * start.speed_mps:.0f} m behind it" if start.speed_mps else ""
            check_start(
                world.end.reason, 0, f"choose a start with drivable ground, free of obstacles, under it{behind}"
            )
        lost_mps, lost_radps = _guide(world, start)
        if start.applied_steering is None:
            steering = min(max(steering + _STEERING_PER_RADPS * lost_radps, -1.0), 1.0)
        if start.speed_mps:
            pedal = min(max(pedal + _PEDAL_PER_MPS * lost_mps, -1.0), 1.0)
            boost = _BOOST_PER_MPS * lost_mps / (1 + start.speed_mps**2) if pedal > 0 else 0.0
    if world.is_crushed():
        raise ValueError(_IN_THE_WAY.format(complex(start.x_m, start.y_m)))


def _guide(world: CoreWorld, start: Start) -> tuple[float, float]:
    """Put the vehicle back on the way to its start, at its velocities. Returns the speed and yaw rate that it had lost.

    The pedal soon holds the speed, and then these moves are tiny. Height, tilt and all inner motion are left alone.
    """
    bodies = world.stepper.body_states.copy()
    attitude = bodies[0, ROTATION].tolist()
    (forward, left, up), arm_m = np.array(frame_axes(attitude)), np.array(rotate(attitude, world.origin_m))
    reference_m, spin_radps = bodies[0, CENTRE] + arm_m, bodies[0, ANGULAR_VELOCITY]
    velocity_mps, lost_radps = bodies[0, VELOCITY] + np.cross(spin_radps, arm_m), 0.0
    lost_mps, (place_m, yaw_rad) = (
        float(start.speed_mps - velocity_mps @ forward),
        start.on_the_way(world.tick * world.tick_s),
    )
    if start.vel_body_y_mps is not None:
        bodies[:, VELOCITY] += (start.vel_body_y_mps - velocity_mps @ left) * left
    if start.yaw_rate_radps is not None:
        lost_radps = float(start.yaw_rate_radps - spin_radps @ up)
        bodies[:, VELOCITY] += lost_radps * np.cross(up, bodies[:, CENTRE] - reference_m)
        bodies[:, ANGULAR_VELOCITY] += lost_radps * up
    turn_rad = math.remainder(yaw_rad - math.atan2(forward[1], forward[0]), math.tau)
    turn, turn_quaternions = heading(turn_rad).T, np.array([product(about_z(turn_rad), each) for each in _UNITS])
    # On a slope it covers less of the map than its speed says, and the difference must not push it into the ground.
    shift_m = place_m - complex(*reference_m[:2])
    height_m = reference_m[2] - (up[0] * shift_m.real + up[1] * shift_m.imag) / up[2]

    bodies[:, CENTRE] = (bodies[:, CENTRE] - reference_m) @ turn + (place_m.real, place_m.imag, height_m)
    bodies[:, VELOCITY] = (bodies[:, VELOCITY] + lost_mps * forward) @ turn
    bodies[:, ROTATION] @= turn_quaternions
    for part in (ANGULAR_VELOCITY, ACCELERATION):
        bodies[:, part] @= turn
    world.stepper.move(bodies)
    world.clear_health()
    return lost_mps, lost_radps


def _set_down(world: CoreWorld, poses: Sequence[Pose], place_m: complex, yaw_rad: float, lift_m: float) -> None:
    """As low as it can be without being pressed into anything."""
    extra_m = 0.0
    while extra_m < _HIGHEST_LIFT_M:
        world.place(poses, _footprint(world, place_m, yaw_rad, lift_m + extra_m))
        if not (overlap_m := world.overlap_m()):
            return
        extra_m += max(overlap_m, _LEAST_LIFT_M)
    raise ValueError(_IN_THE_WAY.format(place_m))


def _footprint(world: CoreWorld, place_m: complex, yaw_rad: float, lift_m: float) -> Any:
    """The frame at this place on the plane that best fits the ground under the wheels, with none below it."""
    support, wheels_m = world.setup.support, world.wheel_centres_m[:, :2]
    at_m, ahead = (place_m.real, place_m.imag), heading(yaw_rad)[:2, :2]
    turned_m = wheels_m @ ahead.T
    under_m = np.array([support.height_at(x_m, y_m) for x_m, y_m in turned_m + at_m])
    slope = np.linalg.lstsq(turned_m - turned_m.mean(axis=0), under_m - under_m.mean())[0]
    rotation = axes((*ahead[:, 0], slope @ ahead[:, 0]), (-slope[0], -slope[1], 1))
    placed_m = wheels_m @ rotation[:, :2].T + (*at_m, 0)
    return frame((*at_m, lift_m + max(support.height_at(x_m, y_m) - z_m for x_m, y_m, z_m in placed_m)), rotation)
