"""From the driveshaft to the four wheels."""

import math

import numpy as np

from collect_base.jit import inline
from collect_base.records import Parameters
from collect_base.types import Floats
from scenarios.vehicles.wheeled.files.parts import Locked, Parts

# Chrono's limited-slip differential begins to bite at this difference of speeds, and bites fully at twice that.
_BIAS_ONSET_RADPS = 0.25
# A lock's inertia, over a wheel's. Under a wheel's whole grip, it slips by less than a turn in an hour.
_LOCK_INERTIAS = 1e4


class Driveline(Parameters):
    """As the four wheels feel it. The driveshaft's speed is a weighted sum of theirs."""

    inertia_kgm2: Floats
    speed_weights: Floats
    torque_weights: Floats
    brake_capacity_nm: Floats
    # Locked differentials, as a great inertia against the differences of speed that they forbid
    is_locked: bool
    locks_kgm2: Floats
    # In the chassis
    shaft_axis: Floats
    # The rest is as in `DrivelineData`.
    has_shafts: bool
    biases: Floats
    least_torque_nm: float


def new_driveline(parts: Parts, locked: Locked) -> Driveline:
    data = parts.driveline
    speed_weights = data.speed_shares.repeat(2) / 2
    # Each shaft's speed is a weighted sum of the wheels', and adds its inertia along those weights.
    shafts = []
    if data.shafts:
        boxes = [(drive, np.eye(2)[drive.axle].repeat(2) / 2) for drive in data.shafts.drives]
        shafts += [(data.shafts.driveshaft_kgm2, speed_weights), *((drive.box_kgm2, box) for drive, box in boxes)]
        shafts += [(drive.propeller_kgm2 or 0.0, box / drive.ratio) for drive, box in boxes]
    own_kgm2 = np.diag([corner.spindle_kgm2[1] + corner.axle_kgm2 for corner in parts.corners])
    locks = parts.locks(locked)
    return Driveline(
        is_locked=bool(len(locks)),
        locks_kgm2=_LOCK_INERTIAS * own_kgm2.max() * locks.T @ locks,
        inertia_kgm2=own_kgm2 + sum(inertia * np.outer(weights, weights) for inertia, weights in shafts),
        speed_weights=speed_weights,
        torque_weights=data.torque_shares.repeat(2) / 2,
        brake_capacity_nm=np.array([corner.brake.capacity_nm for corner in parts.corners]),
        shaft_axis=data.shafts.driveshaft_axis if data.shafts else np.zeros(3),
        has_shafts=data.shafts is not None,
        biases=data.biases,
        least_torque_nm=data.least_torque_nm,
    )


@inline
def limited_slip_nm(driveline: Driveline, wheel: int, even_nm: float, wheels_radps: Floats, step_s: float) -> float:
    """The wheel's torque, where an open differential would give it `even_nm`.

    Friction hands torque from the faster wheel of an axle to the slower, whichever way the engine pulls.
    """
    lead_radps, bias = wheels_radps[wheel] - wheels_radps[wheel ^ 1], driveline.biases[wheel // 2]
    excess_radps = max(abs(lead_radps) - _BIAS_ONSET_RADPS, 0.0)
    bias = 1.0 + min(excess_radps / _BIAS_ONSET_RADPS, 1.0) * max(bias - 1.0, 0.0)
    # More than takes the excess away within the step would only chatter.
    most_nm = driveline.inertia_kgm2[wheel, wheel] * excess_radps / (2.0 * step_s)
    return even_nm - math.copysign(min(abs(even_nm) * (bias - 1.0) / (bias + 1.0), most_nm), lead_radps)


@inline
def chronos_limited_slip_nm(driveline: Driveline, wheel: int, even_nm: float, wheels_radps: Floats) -> float:
    """Chrono gives the slower wheel the larger share also of a braking torque, which makes energy."""
    own_radps, other_radps = wheels_radps[wheel], wheels_radps[wheel ^ 1]
    if abs(own_radps) == abs(other_radps):
        return even_nm
    onset = min(max(abs(own_radps - other_radps) / _BIAS_ONSET_RADPS - 1.0, 0.0), 1.0)
    bias = 1.0 + onset * (driveline.biases[wheel // 2] - 1.0)
    return even_nm * 2.0 * (bias if abs(own_radps) < abs(other_radps) else 1.0) / (1.0 + bias)
