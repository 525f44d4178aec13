"""Find the tire forces and friction torques that agree with the wheels' spin at the *end* of the step.

Both are far too stiff for an explicit step: evaluated at its start, tire forces flip sign from step to step at low
speed, and brakes chatter about rest. So the four spin rates are predicted by backward Euler, from the inertia that the
driveline gives them. The whole vehicle is then integrated under the forces found, which are also those recorded.
"""

import numpy as np

from collect_base.jit import inline
from collect_base.records import Scratch, State
from collect_base.types import Floats
from collect_base.vectors import cross, dot, store
from scenarios.vehicles.running.brakes import solve_brakes
from scenarios.vehicles.wheeled.layout import CORNERS
from scenarios.vehicles.wheeled.powertrain.driveline import Driveline
from scenarios.vehicles.wheeled.tires.contact import Contact
from scenarios.vehicles.wheeled.tires.tread import next_shear_m, shear_force

_TOLERANCE_N = 0.1
_MOST_ITERATIONS = 12


class Spin(State):
    """A step's results, which are the next step's first guess.

    Shear is forwards and to the left. A wheel's friction is its brake and its rolling resistance together.
    """

    shear_n: Floats = np.zeros((CORNERS, 2))
    shear_m: Floats = np.zeros((CORNERS, 2))
    friction_nm: Floats = np.zeros(CORNERS)
    gain_radps: Floats = np.zeros(CORNERS)


class SpinWork(Scratch):
    # The caller's: the torque on each wheel from all but shear force and friction, the most friction that it can have
    # and the brake's share of that, its spin against what it rubs on, the inertia that is geared to the driveshaft,
    # and its own spin
    other_nm: Floats = np.zeros(CORNERS)
    friction_limit_nm: Floats = np.zeros(CORNERS)
    brake_share: Floats = np.zeros(CORNERS)
    rubbing_radps: Floats = np.zeros(CORNERS)
    geared_kgm2: float = 0.0
    wheels_radps: Floats = np.zeros(CORNERS)

    # What locked differentials give each wheel
    lock_nm: Floats = np.zeros(CORNERS)

    mobility: Floats = np.zeros((CORNERS, CORNERS))
    torque_nm: Floats = np.zeros(CORNERS)
    slope_ns: Floats = np.zeros(CORNERS)
    guess_radps: Floats = np.zeros(CORNERS)


@inline
def solve_spin(driveline: Driveline, spin: Spin, work: SpinWork, contacts: tuple[Contact, ...], step_s: float) -> None:
    """Newton's method with secant slopes, which cannot overshoot through zero slip."""
    for _ in range(_MOST_ITERATIONS):
        _set_inertia(driveline, work, step_s)
        for wheel in range(CORNERS):
            _linearise(spin, work, contacts[wheel], wheel, step_s)
        _solve_gains(driveline, spin, work, step_s)

        largest_change_n = 0.0
        for wheel in range(CORNERS):
            change_n = work.slope_ns[wheel] * (spin.gain_radps[wheel] - work.guess_radps[wheel])
            spin.shear_n[wheel, 0] += change_n
            largest_change_n = max(largest_change_n, abs(change_n))
        if largest_change_n < _TOLERANCE_N:
            break

    for wheel in range(CORNERS):
        contact, shear_m = contacts[wheel], (0.0, 0.0)
        if contact.normal_n > 0.0 and contact.grip.rolling < 1.0:
            sliding_mps, rim_mps = _end_speeds_mps(contact, spin.gain_radps[wheel])
            last_m = spin.shear_m[wheel, 0], spin.shear_m[wheel, 1]
            shear_m = next_shear_m(contact.grip, sliding_mps, rim_mps, last_m, step_s)
        store(spin.shear_m[wheel], shear_m)


@inline
def _set_inertia(driveline: Driveline, work: SpinWork, step_s: float) -> None:
    for wheel in range(CORNERS):
        for other in range(CORNERS):
            geared_kgm2 = work.geared_kgm2 * driveline.speed_weights[wheel] * driveline.speed_weights[other]
            work.mobility[wheel, other] = (driveline.inertia_kgm2[wheel, other] + geared_kgm2) * (1.0 / step_s)


@inline
def _solve_gains(driveline: Driveline, spin: Spin, work: SpinWork, step_s: float) -> None:
    if driveline.is_locked:
        for wheel in range(CORNERS):
            for other in range(CORNERS):
                work.mobility[wheel, other] += driveline.locks_kgm2[wheel, other] / step_s
                work.torque_nm[wheel] -= driveline.locks_kgm2[wheel, other] / step_s * work.wheels_radps[other]
    _invert(work.mobility)
    for wheel in range(CORNERS):
        spin.gain_radps[wheel] = 0.0
        for other in range(CORNERS):
            spin.gain_radps[wheel] += work.mobility[wheel, other] * (work.torque_nm[other] + spin.friction_nm[other])
    solve_brakes(work.mobility, work.rubbing_radps, work.friction_limit_nm, spin.friction_nm, spin.gain_radps)
    if driveline.is_locked:
        for wheel in range(CORNERS):
            work.lock_nm[wheel] = 0.0
            for other in range(CORNERS):
                spin_radps = work.wheels_radps[other] + spin.gain_radps[other]
                work.lock_nm[wheel] -= driveline.locks_kgm2[wheel, other] / step_s * spin_radps


@inline
def _end_speeds_mps(contact: Contact, gain_radps: float) -> tuple[tuple[float, float], float]:
    """The tread's sliding over the ground, and the rim's speed."""
    rim_mps = (contact.spin_radps + gain_radps) * contact.rolling_radius_m
    return (contact.passing_mps - rim_mps, contact.drifting_mps), rim_mps


@inline
def _linearise(spin: Spin, work: SpinWork, contact: Contact, wheel: int, step_s: float) -> None:
    guess_radps = spin.gain_radps[wheel]
    x_n = y_n = slope_nspm = 0.0
    if contact.normal_n > 0.0:
        sliding_mps, rim_mps = _end_speeds_mps(contact, guess_radps)
        shear_m = spin.shear_m[wheel, 0], spin.shear_m[wheel, 1]
        x_n, y_n, slope_nspm = shear_force(contact.grip, sliding_mps, rim_mps, shear_m, step_s)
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
