"""What no vehicle's rows can show."""

import math
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from collect_base.quaternions import rotated
from collect_base.types import Floats
from collect_base.units import GRAVITY_MPS2
from scenarios.health.audit import (
    Gearing,
    Impossible,
    Propulsion,
    Rows,
    absurd_values,
    bad_rotations,
    flagged,
    motion_mismatch,
    stacked,
)
from scenarios.health.endings import BODY_IN_GROUND, ENERGY_GAIN, LARGEST_MISFIT_M
from scenarios.vehicles.body import Body
from terrain import Ground

# For the springs, the engine's own spin, and the distance from the reference frame to the centre of mass
_UNSEEN_ENERGY_JPKG = 15.0
_LARGEST_ARM_M, _TUMBLING_RADPS = 2.5, 1.0
# Over the gearing's speeds: a share for the tires' radius and the limiter, and a speed for a turning vehicle
_OVERSPEED, _OVERSPEED_MPS = 1.1, 2.0
_BATCH_ROWS = 2048
_BODY_CHECK_S = 0.05
_STILL_MPS = 0.1


def standstill_rows(table: pa.Table) -> int:
    return int((np.linalg.norm(stacked(table, "vel_world_{}_mps"), axis=1) < _STILL_MPS).sum())


def audit_drive(rows: Rows, ground: Ground | None, body: Body | None, propulsion: Propulsion) -> Iterator[Impossible]:
    crashes = body is None or body.feels
    times_s, attitudes = rows["time_s"], stacked(rows, "quat_e{}", range(4))
    position_m, velocity_mps = stacked(rows, "pos_{}_m"), stacked(rows, "vel_world_{}_mps")
    yield from absurd_values(rows)
    yield from bad_rotations(attitudes)
    commands = stacked(rows, "driver_{}", ("steering", "throttle", "braking"))
    yield from flagged((commands < (-1, 0, 0)) | (commands > 1), "a command is out of its range")
    yield from motion_mismatch(
        times_s,
        position_m,
        velocity_mps,
        "the position disagrees with the velocity",
        jolt=1000.0,
        drift=0.1,
        crashes=crashes,
    )
    spins_radps, working_s = stacked(rows, "{}", propulsion.spins), times_s
    if gearing := propulsion.gearing:
        working_s = _working_times_s(gearing, times_s, np.asarray(rows["vel_body_x_mps"], float))
        # The ground may turn the wheels faster than the engine can, and they take a while to slow down.
        fastest_mps = np.maximum.accumulate(np.linalg.norm(velocity_mps, axis=1)) + _unseen_change_mps(times_s)
        most_mps = _OVERSPEED * fastest_mps.clip(max(gearing.top_speed_mps, gearing.reverse_speed_mps)) + _OVERSPEED_MPS
        racing = np.abs(spins_radps @ gearing.levers_m) > most_mps
        yield from flagged(racing, "the wheels turn faster than the engine can turn them")
    spin_jpkg = propulsion.spin_inertia_m2 * np.square(spins_radps).sum(axis=1) / 2
    released_jpkg = np.maximum(-np.diff(spin_jpkg, prepend=spin_jpkg[0]), 0).cumsum()
    energy_jpkg = np.square(velocity_mps).sum(axis=1) / 2 + GRAVITY_MPS2 * position_m[:, 2]
    # The throttle between two rows is unknown, so it counts as full.
    energy_jpkg -= propulsion.power_wpkg * working_s + released_jpkg
    doubt_jpkg = _tumbling_energy_jpkg(rows, velocity_mps, attitudes) if crashes else 0.0
    gained = energy_jpkg - doubt_jpkg - np.minimum.accumulate(energy_jpkg + doubt_jpkg) > _UNSEEN_ENERGY_JPKG
    yield from flagged(gained, "the vehicle has more energy than its engine can have given it", ENERGY_GAIN)
    if ground and body:
        buried = _is_buried(ground, body, times_s, position_m, attitudes)
        yield from flagged(buried, "the vehicle's body is inside the ground", BODY_IN_GROUND)


def _tumbling_energy_jpkg(rows: Rows, velocity_mps: Floats, attitudes: Floats) -> Floats:
    """How far the whole vehicle's energy can be from that of its reference point, while it turns fast or leans far."""
    swing_mps = _LARGEST_ARM_M * np.linalg.norm(stacked(rows, "ang_vel_world_{}_radps"), axis=1)
    leaning_m = 2 * _LARGEST_ARM_M * np.hypot(attitudes[:, 1], attitudes[:, 2])
    doubt_jpkg = swing_mps * (np.linalg.norm(velocity_mps, axis=1) + swing_mps) + GRAVITY_MPS2 * leaning_m
    return np.where((swing_mps > _LARGEST_ARM_M * _TUMBLING_RADPS) | (leaning_m > _LARGEST_ARM_M / 2), doubt_jpkg, 0.0)


def _unseen_change_mps(times_s: Floats) -> float:
    """How far the speed may stray between two rows."""
    return GRAVITY_MPS2 * float(times_s[1] - times_s[0]) if len(times_s) > 1 else 0.0


def _working_times_s(gearing: Gearing, times_s: Floats, forward_mps: Floats) -> Floats:
    """How long the engine can have pulled, which it cannot while the vehicle outruns it."""
    top_mps = np.where(forward_mps < 0, gearing.reverse_speed_mps, gearing.top_speed_mps)
    outruns = np.abs(forward_mps) > _OVERSPEED * top_mps + _OVERSPEED_MPS + _unseen_change_mps(times_s)
    return np.append(0.0, np.where(outruns[1:] & outruns[:-1], 0.0, np.diff(times_s)).cumsum())


def _is_buried(ground: Ground, body: Body, times_s: Floats, position_m: Floats, attitudes: Floats) -> NDArray[np.bool_]:
    buried = np.zeros(len(position_m), bool)
    checked = np.unique(times_s // _BODY_CHECK_S, return_index=True)[1]
    for batch in np.array_split(checked, math.ceil(len(checked) / _BATCH_ROWS)):
        axes = np.array([rotated(attitudes[batch], axis) for axis in np.eye(3)])
        x_m, y_m, z_m = (body.outline_m @ axes[..., k] + position_m[batch, k] for k in range(3))
        buried[batch] = (ground.heights_at(x_m, y_m) - z_m > 2 * LARGEST_MISFIT_M + ground.soil_depth_m).any(axis=0)
    return buried
