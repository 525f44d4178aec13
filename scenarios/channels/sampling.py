"""The sensors' kernels. Each takes a row for each moment, gives a row for each column, and updates its `memory`."""

import math

import numpy as np

from collect_base.jit import inline, kernel
from collect_base.types import Floats
from collect_base.units import GRAVITY_MPS2
from collect_base.vectors import Quaternion, Vector, add, conjugate, cross, rotate, store, subtract, vector

# What the first two take
MOTION = (
    *(f"quat_e{k}" for k in range(4)),
    *(
        each.format(axis)
        for each in ("ang_vel_world_{}_radps", "vel_world_{}_mps", "acc_world_{}_mps2", "pos_{}_m")
        for axis in "xyz"
    ),
)
_SPIN, _VELOCITY, _ACCELERATION, _POSITION = 4, 7, 10, 13


@inline
def _mounted(motion: Floats, mount_m: Vector) -> tuple[Quaternion, Vector, Vector]:
    """The chassis's attitude, and the mount's arm and velocity."""
    attitude = motion[0], motion[1], motion[2], motion[3]
    arm_m = rotate(attitude, mount_m)
    return attitude, arm_m, add(vector(motion[_VELOCITY:]), cross(vector(motion[_SPIN:]), arm_m))


@kernel
def sample_imu(
    motions: Floats, first: int, draws: Floats, errors: Floats, mount_m: Vector, step_s: float, memory: Floats
) -> Floats:
    """`errors` has the white noise, bias, walk and range, each of the accelerometer and the gyroscope.

    `draws` has, for each of those two, three for the noise and three for the drift. `memory` has the drifts and the
    last velocity.
    """
    measured, root_s = np.empty((6, len(motions))), math.sqrt(step_s)
    for row, motion in enumerate(motions):
        (attitude, _, velocity_mps), is_first = _mounted(motion, mount_m), first + row == 0
        # The mean since the last row, as a real unit integrates between outputs. A snapshot would catch a gear
        # change's jolt now and then, and count it ten times over.
        x, y, z = subtract(velocity_mps, vector(memory[6:]))
        mean_mps2 = vector(motion[_ACCELERATION:]) if is_first else (x / step_s, y / step_s, z / step_s)
        store(memory[6:], velocity_mps)
        for unit, in_world in enumerate((add(mean_mps2, (0.0, 0.0, GRAVITY_MPS2)), vector(motion[_SPIN:]))):
            true, (white, bias, walk, limit) = rotate(conjugate(attitude), in_world), errors[:, unit]
            for axis in range(3):
                column, noise, kick = 3 * unit + axis, draws[row, 6 * unit + axis], draws[row, 6 * unit + 3 + axis]
                memory[column] += (bias if is_first else walk * root_s) * kick
                measured[column, row] = min(max(true[axis] + white / root_s * noise + memory[column], -limit), limit)
    return measured


@kernel
def sample_gnss(
    motions: Floats,
    first: int,
    rows_per_fix: int,
    draws: Floats,
    spreads: Floats,
    chain: tuple[float, float, float],
    mount_m: Vector,
    step_s: float,
    memory: Floats,
) -> Floats:
    """`draws` has a row for each fix from 0: three for the position, three for the velocity and one for outages.

    `spreads` are those of the first six. `chain` is the error's decay from fix to fix, and the chances that an outage
    starts and ends. `memory` has the last fix and its row's number, the error in spreads, and whether it is in outage.
    """
    held, (decay, starting, ending), error = np.empty((7, len(motions))), chain, memory[7:10]
    for row, motion in enumerate(motions):
        number = first + row
        if number % rows_per_fix == 0:
            draw = draws[number // rows_per_fix]
            for axis in range(3):
                error[axis] = decay * error[axis] + math.sqrt(1 - decay**2) * draw[axis] if number else draw[axis]
            memory[10] = number > 0 and (draw[6] >= ending if memory[10] else draw[6] < starting)
            if not memory[10]:
                _, arm_m, velocity_mps = _mounted(motion, mount_m)
                for axis in range(3):
                    memory[axis] = motion[_POSITION + axis] + arm_m[axis] + error[axis] * spreads[axis]
                    memory[3 + axis] = velocity_mps[axis] + spreads[3 + axis] * draw[3 + axis]
                memory[6] = number
        for column in range(6):
            held[column, row] = memory[column]
        held[6, row] = step_s * (number - memory[6])
    return held


@kernel
def sample_encoders(
    sources: Floats, first: int, on_wheels: bool, count_rad: float, step_s: float, memory: Floats
) -> Floats:
    """A wheel's angle is the trapezoidal sum of its spin rates, from 0. A rate is the gain since the last row, or 0.

    `memory` has, for each encoder, its first spin rate, the sum of all, and its last angle.
    """
    counted = np.empty((2 * sources.shape[1], len(sources)))
    for row, values in enumerate(sources):
        for number, value in enumerate(values):
            own, is_first = memory[number], first + row == 0
            own[0], own[1] = value if is_first else own[0], own[1] + value
            angle_rad = (
                np.rint((step_s * (own[1] - (value + own[0]) / 2) if on_wheels else value) / count_rad) * count_rad
            )
            counted[2 * number, row] = angle_rad
            counted[2 * number + 1, row], own[2] = 0.0 if is_first else (angle_rad - own[2]) / step_s, angle_rad
    return counted
