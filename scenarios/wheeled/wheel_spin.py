"""Find the tire forces and brake torques that agree with the wheels' spin at the *end* of the step.

Both are far too stiff for an explicit step: evaluated at its start, tire forces flip sign from step to step at low
speed, and brakes chatter about rest. So the four spin rates are predicted by backward Euler, from the inertia that the
driveline gives them. Chrono then integrates the whole vehicle under the forces found, which are also those recorded.
"""

import numpy as np

from collect_base.jit import inline
from collect_base.records import Parameters, Scratch, State
from collect_base.types import Floats
from collect_base.vectors import cross, dot
from scenarios.vehicles.brakes import solve_brakes
from scenarios.wheeled.layout import CORNERS
from scenarios.wheeled.parts import Parts
from scenarios.wheeled.tire import Contact
from scenarios.wheeled.tmeasy import bent_bristle_m, shear_force

_TOLERANCE_N = 0.1
_MOST_ITERATIONS = 12


class Driveline(Parameters):
    """As the four wheels feel it. The speed of the gearbox's input is a weighted sum of theirs."""

    inertia_by_gear_kgm2: Floats
    speed_weights_by_gear: Floats
    torque_weights_by_gear: Floats
    turbine_inertia_kgm2: float
    brake_capacity_nm: Floats
    # The rest is as in `DrivelineData`.
    has_shafts: bool
    biases: Floats
    least_torque_nm: float


class Spin(State):
    """A step's results, which are the next step's first guess. Shear and bristles are forwards and to the left."""

    shear_n: Floats = np.zeros((CORNERS, 2))
    brake_nm: Floats = np.zeros(CORNERS)
    gain_radps: Floats = np.zeros(CORNERS)
    bristles_m: Floats = np.zeros((CORNERS, 2))


class SpinWork(Scratch):
    # The caller's: the torque on each wheel from all but shear force and brake, and its spin relative to the upright
    other_nm: Floats = np.zeros(CORNERS)
    relative_radps: Floats = np.zeros(CORNERS)

    brake_limit_nm: Floats = np.zeros(CORNERS)
    mobility: Floats = np.zeros((CORNERS, CORNERS))
    torque_nm: Floats = np.zeros(CORNERS)
    slope_ns: Floats = np.zeros(CORNERS)
    guess_radps: Floats = np.zeros(CORNERS)


def new_driveline(parts: Parts) -> Driveline:
    data, converter, ratios = parts.driveline, parts.transmission.converter, parts.transmission.ratios[:, None]
    driveshaft = data.speed_shares.repeat(2) / 2
    # Each shaft's speed is a weighted sum of the wheels', and adds its inertia along those weights.
    shafts = []
    if data.shafts:
        boxes = [(drive, np.eye(2)[drive.axle].repeat(2) / 2) for drive in data.shafts.drives]
        shafts += [(data.shafts.driveshaft_kgm2, driveshaft), *((drive.box_kgm2, box) for drive, box in boxes)]
        shafts += [(drive.propeller_kgm2 or 0.0, box / drive.ratio) for drive, box in boxes]
    own_kgm2 = np.diag([corner.spindle_kgm2[1] + corner.axle_kgm2 for corner in parts.corners])
    driveline_kgm2 = own_kgm2 + sum(inertia * np.outer(weights, weights) for inertia, weights in shafts)

    turbine_kgm2, inputs = converter.turbine_kgm2 if converter else 0.0, driveshaft / ratios
    return Driveline(
        inertia_by_gear_kgm2=driveline_kgm2 + turbine_kgm2 * (inputs[:, :, None] * inputs[:, None, :]),
        speed_weights_by_gear=inputs,
        torque_weights_by_gear=data.torque_shares.repeat(2) / 2 / ratios,
        turbine_inertia_kgm2=turbine_kgm2,
        brake_capacity_nm=np.array([corner.brake.capacity_nm for corner in parts.corners]),
        has_shafts=data.shafts is not None,
        biases=data.biases,
        least_torque_nm=data.least_torque_nm,
    )


@inline
def solve_spin(
    driveline: Driveline,
    spin: Spin,
    work: SpinWork,
    contacts: tuple[Contact, ...],
    gear: int,
    braking: float,
    step_s: float,
) -> None:
    """Newton's method with secant slopes, which cannot overshoot through zero slip."""
    for _ in range(_MOST_ITERATIONS):
        _set_inertia(driveline, work, gear, step_s)
        for wheel in range(CORNERS):
            _linearise(spin, work, contacts[wheel], wheel, step_s)
        _solve_gains(driveline, spin, work, braking)

        largest_change_n = 0.0
        for wheel in range(CORNERS):
            change_n = work.slope_ns[wheel] * (spin.gain_radps[wheel] - work.guess_radps[wheel])
            spin.shear_n[wheel, 0] += change_n
            largest_change_n = max(largest_change_n, abs(change_n))
        if largest_change_n < _TOLERANCE_N:
            break

    for wheel in range(CORNERS):
        contact = contacts[wheel]
        sliding_mps = _sliding_mps(contact, spin.gain_radps[wheel])
        for k in range(2):
            bent_m = bent_bristle_m(contact.grip, spin.bristles_m[wheel, k], sliding_mps[k], step_s)
            spin.bristles_m[wheel, k] = bent_m if contact.normal_n > 0.0 else 0.0


@inline
def solve_brakes_only(
    driveline: Driveline, spin: Spin, work: SpinWork, gear: int, braking: float, step_s: float
) -> None:
    """For tires whose loads are known, and part of `other_nm`."""
    _set_inertia(driveline, work, gear, step_s)
    for wheel in range(CORNERS):
        work.torque_nm[wheel] = work.other_nm[wheel]
    _solve_gains(driveline, spin, work, braking)


@inline
def _set_inertia(driveline: Driveline, work: SpinWork, gear: int, step_s: float) -> None:
    for wheel in range(CORNERS):
        for other in range(CORNERS):
            work.mobility[wheel, other] = driveline.inertia_by_gear_kgm2[gear, wheel, other] / step_s


@inline
def _solve_gains(driveline: Driveline, spin: Spin, work: SpinWork, braking: float) -> None:
    _invert(work.mobility)
    for wheel in range(CORNERS):
        work.brake_limit_nm[wheel] = braking * driveline.brake_capacity_nm[wheel]
        spin.gain_radps[wheel] = 0.0
        for other in range(CORNERS):
            spin.gain_radps[wheel] += work.mobility[wheel, other] * (work.torque_nm[other] + spin.brake_nm[other])
    solve_brakes(work.mobility, work.relative_radps, work.brake_limit_nm, spin.brake_nm, spin.gain_radps)


@inline
def _sliding_mps(contact: Contact, gain_radps: float) -> tuple[float, float]:
    return contact.next_forward_mps - (contact.spin_radps + gain_radps) * contact.rolling_radius_m, contact.lateral_mps


@inline
def _linearise(spin: Spin, work: SpinWork, contact: Contact, wheel: int, step_s: float) -> None:
    guess_radps = spin.gain_radps[wheel]
    x_n = y_n = slope_nspm = 0.0
    if contact.normal_n > 0.0:
        rim_mps = (contact.spin_radps + guess_radps) * contact.rolling_radius_m
        bristle_m = spin.bristles_m[wheel, 0], spin.bristles_m[wheel, 1]
        x_n, y_n, slope_nspm = shear_force(contact.grip, _sliding_mps(contact, guess_radps), rim_mps, bristle_m, step_s)
    lever_m = dot(cross(contact.forward, contact.arm_m), contact.axis)
    slope_ns = slope_nspm * contact.rolling_radius_m
    spin.shear_n[wheel, 0], spin.shear_n[wheel, 1] = x_n, y_n
    work.guess_radps[wheel], work.slope_ns[wheel] = guess_radps, slope_ns
    work.mobility[wheel, wheel] += lever_m * slope_ns
    work.torque_nm[wheel] = work.other_nm[wheel] - lever_m * (x_n - slope_ns * guess_radps)


@inline
def _invert(matrix: Floats) -> None:
    """Gauss-Jordan in place. The matrix is positive definite, so it needs no pivoting."""
    for pivot in range(CORNERS):
        factor, matrix[pivot, pivot] = 1.0 / matrix[pivot, pivot], 1.0
        for column in range(CORNERS):
            matrix[pivot, column] *= factor
        for row in range(CORNERS):
            if row != pivot:
                factor, matrix[row, pivot] = matrix[row, pivot], 0.0
                for column in range(CORNERS):
                    matrix[row, column] -= factor * matrix[pivot, column]
