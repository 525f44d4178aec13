"""Find the tire forces and brake torques that agree with the wheels' spin at the *end* of the step.

Both are far too stiff for an explicit step: evaluated at its start, tire forces flip sign from step to step at low
speed, and brakes chatter about rest. So the four spin rates are predicted by backward Euler, from the inertia that the
driveline gives them. Chrono then integrates the whole vehicle under the forces found, which are also those recorded.
"""

import numpy as np

from collect_base.jit import Record, inline, record
from collect_base.types import Floats
from collect_base.vectors import cross, dot
from scenarios.hmmwv.layout import CORNERS
from scenarios.hmmwv.parameters import Parts
from scenarios.hmmwv.tire import Contact
from scenarios.hmmwv.tmeasy import bent_bristle_m, shear_force
from scenarios.vehicles.brakes import solve_brakes

_TOLERANCE_N = 0.1
_MOST_ITERATIONS = 12


def spin_parameters(parts: Parts) -> Record:
    inertias, bevel_ratios = parts.driveline["Shaft Inertia"], parts.driveline["Gear Ratio"]
    own_kgm2 = [parts.spindle_inertia_kgm2(each)[1] + each.suspension["Axle"]["Inertia"] for each in parts.corners]
    # Each shaft's speed is a weighted sum of the wheels', and adds its inertia along those weights.
    boxes = {"Front": np.array([0.5, 0.5, 0, 0]), "Rear": np.array([0, 0, 0.5, 0.5])}
    propellers = {end: box / bevel_ratios[f"{end} Conical Gear"] for end, box in boxes.items()}
    driveshaft = (propellers["Front"] + propellers["Rear"]) / 2
    shafts = [(inertias["Driveshaft"], driveshaft)]
    shafts += [(inertias[f"{end} Differential Box"], boxes[end]) for end in boxes]
    shafts += [(inertias[f"{end} Driveshaft"], propellers[end]) for end in boxes]
    driveline_kgm2 = np.diag(own_kgm2) + sum(inertia * np.outer(weights, weights) for inertia, weights in shafts)

    turbine_kgm2 = parts.transmission["Input Shaft Inertia"]
    turbines = [driveshaft / ratio for ratio in parts.transmission["Gear Box"]["Forward Gear Ratios"]]
    return record(
        inertia_by_gear_kgm2=[driveline_kgm2 + turbine_kgm2 * np.outer(weights, weights) for weights in turbines],
        turbine_weights_by_gear=turbines,
        turbine_inertia_kgm2=turbine_kgm2,
        brake_capacity_nm=[float(corner.brake["Maximum Torque"]) for corner in parts.corners],
    )


def new_spin() -> Record:
    """The inputs, results and working memory of `solve_spin`."""
    return record(
        # In: the torque on each wheel from all but shear force and brake, and its spin relative to the upright
        other_nm=np.zeros(CORNERS),
        relative_radps=np.zeros(CORNERS),
        # Out, and the next step's first guess
        shear_n=np.zeros((CORNERS, 2)),
        brake_nm=np.zeros(CORNERS),
        gain_radps=np.zeros(CORNERS),
        bristles_m=np.zeros((CORNERS, 2)),
        # Working memory
        brake_limit_nm=np.zeros(CORNERS),
        mobility=np.zeros((CORNERS, CORNERS)),
        torque_nm=np.zeros(CORNERS),
        slope_ns=np.zeros(CORNERS),
        guess_radps=np.zeros(CORNERS),
    )


@inline
def solve_spin(
    parameters: Record, spin: Record, contacts: tuple[Contact, ...], gear: int, braking: float, step_s: float
) -> None:
    """Newton's method with secant slopes, which cannot overshoot through zero slip."""
    for _ in range(_MOST_ITERATIONS):
        _set_inertia(parameters, spin, gear, step_s)
        for wheel in range(CORNERS):
            _linearise(spin, contacts[wheel], wheel, step_s)
        _solve_gains(parameters, spin, braking)

        largest_change_n = 0.0
        for wheel in range(CORNERS):
            change_n = spin.slope_ns[wheel] * (spin.gain_radps[wheel] - spin.guess_radps[wheel])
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
def solve_brakes_only(parameters: Record, spin: Record, gear: int, braking: float, step_s: float) -> None:
    """For tires whose loads are known, and part of `other_nm`."""
    _set_inertia(parameters, spin, gear, step_s)
    for wheel in range(CORNERS):
        spin.torque_nm[wheel] = spin.other_nm[wheel]
    _solve_gains(parameters, spin, braking)


@inline
def _set_inertia(parameters: Record, spin: Record, gear: int, step_s: float) -> None:
    for wheel in range(CORNERS):
        for other in range(CORNERS):
            spin.mobility[wheel, other] = parameters.inertia_by_gear_kgm2[gear, wheel, other] / step_s


@inline
def _solve_gains(parameters: Record, spin: Record, braking: float) -> None:
    _invert(spin.mobility)
    for wheel in range(CORNERS):
        spin.brake_limit_nm[wheel] = braking * parameters.brake_capacity_nm[wheel]
        spin.gain_radps[wheel] = 0.0
        for other in range(CORNERS):
            spin.gain_radps[wheel] += spin.mobility[wheel, other] * (spin.torque_nm[other] + spin.brake_nm[other])
    solve_brakes(spin.mobility, spin.relative_radps, spin.brake_limit_nm, spin.brake_nm, spin.gain_radps)


@inline
def _sliding_mps(contact: Contact, gain_radps: float) -> tuple[float, float]:
    return contact.next_forward_mps - (contact.spin_radps + gain_radps) * contact.rolling_radius_m, contact.lateral_mps


@inline
def _linearise(spin: Record, contact: Contact, wheel: int, step_s: float) -> None:
    guess_radps = spin.gain_radps[wheel]
    x_n = y_n = slope_nspm = 0.0
    if contact.normal_n > 0.0:
        rim_mps = (contact.spin_radps + guess_radps) * contact.rolling_radius_m
        bristle_m = spin.bristles_m[wheel, 0], spin.bristles_m[wheel, 1]
        x_n, y_n, slope_nspm = shear_force(contact.grip, _sliding_mps(contact, guess_radps), rim_mps, bristle_m, step_s)
    lever_m = dot(cross(contact.forward, contact.arm_m), contact.axis)
    slope_ns = slope_nspm * contact.rolling_radius_m
    spin.shear_n[wheel, 0], spin.shear_n[wheel, 1] = x_n, y_n
    spin.guess_radps[wheel], spin.slope_ns[wheel] = guess_radps, slope_ns
    spin.mobility[wheel, wheel] += lever_m * slope_ns
    spin.torque_nm[wheel] = spin.other_nm[wheel] - lever_m * (x_n - slope_ns * guess_radps)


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
