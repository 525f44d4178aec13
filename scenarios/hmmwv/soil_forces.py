"""The kernels that join the HMMWV to the soil. Each step, the soil moves under the wheels and they under its loads."""

import numpy as np

from collect_base.jit import Record, kernel
from collect_base.types import Floats, Structured
from collect_base.vectors import X, Y, Z, dot, rotate, scale, store, subtract, vector
from scenarios.hmmwv.columns import RIGID_TIRE_RADIUS_M
from scenarios.hmmwv.forces import SHIFTED, accounts_for_energy, apply_controls, load_wheel, sample_vehicle
from scenarios.hmmwv.layout import CHASSIS, CORNERS, SPINDLE, UPRIGHT
from scenarios.hmmwv.tire import sample_wheel
from scenarios.hmmwv.wheel_spin import solve_brakes_only
from scenarios.multibody.exchange import acceleration, advance, angular_velocity, position, rotation, velocity
from scenarios.vehicles.course import DUG_THROUGH, GAINED_ENERGY, RUNNING, chassis_status

# No position, speed or acceleration comes near this, in SI units.
_BLOWN_UP = 1e7


@kernel
def read_wheels(exchange: Record, wheels: Floats, step_s: float) -> float:
    """Bring the soil solver's wheel rows up to date. Returns the wheels' mean height, or NaN if they have blown up."""
    for wheel in range(CORNERS):
        body, row = SPINDLE + wheel, wheels[wheel]
        attitude, spin_radps = rotation(exchange, body), angular_velocity(exchange, body)
        x, y, z = rotate(attitude, X), rotate(attitude, Y), rotate(attitude, Z)
        spin_up_radps2 = scale(1 / step_s, subtract(spin_radps, vector(row[15:])))
        store(row, (*position(exchange, body), x[0], y[0], z[0], x[1], y[1], z[1], x[2], y[2], z[2]))
        store(row[12:], (*velocity(exchange, body), *spin_radps, *acceleration(exchange, body), *spin_up_radps2))
    return wheels[:, 2].mean() if np.abs(wheels).sum() < _BLOWN_UP else np.nan


@kernel
def take_step(
    step: int,
    vehicle: Record,
    course: Record,
    exchange: Record,
    heights_m: Floats,
    commands: Floats,
    samples: Structured,
    loads: Floats,
    floor_m: float,
) -> tuple[int, int]:
    """As `take_steps`, for one step under the soil's `loads`."""
    status = chassis_status(course, heights_m, step, vehicle.watch, exchange, CHASSIS, vector(vehicle.origin_m))
    for wheel in range(CORNERS):
        if status == RUNNING and position(exchange, SPINDLE + wheel)[2] - RIGID_TIRE_RADIUS_M < floor_m:
            status = DUG_THROUGH
    if status != RUNNING:
        return step, status
    spin, last_gear = vehicle.spin, vehicle.gear
    drive_nm, stored_j = apply_controls(step, vehicle, course, exchange, commands)
    if not accounts_for_energy(vehicle, exchange, last_gear, stored_j, course.step_s):
        return step, GAINED_ENERGY
    for wheel in range(CORNERS):
        axis = rotate(rotation(exchange, SPINDLE + wheel), Y)
        spin.other_nm[wheel] = drive_nm * vehicle.driveline.turbine_weights_by_gear[vehicle.gear, wheel]
        spin.other_nm[wheel] += dot(vector(loads[wheel, 3:]), axis)
        relative_radps = subtract(
            angular_velocity(exchange, SPINDLE + wheel), angular_velocity(exchange, UPRIGHT + wheel)
        )
        spin.relative_radps[wheel] = dot(relative_radps, axis)
    solve_brakes_only(vehicle.driveline, spin, vehicle.gear, commands[step, 2], course.step_s)

    row = sample_vehicle(step, vehicle, course, exchange, samples)
    for wheel in range(CORNERS):
        axis, load = rotate(rotation(exchange, SPINDLE + wheel), Y), (vector(loads[wheel]), vector(loads[wheel, 3:]))
        load_wheel(exchange, wheel, load, scale(spin.brake_nm[wheel], axis))
        if row >= 0:
            sample = samples[row]
            tires = sample.tire_fl, sample.tire_fr, sample.tire_rl, sample.tire_rr
            sample_wheel(tires[wheel], exchange, SPINDLE + wheel, axis, load)
    if vehicle.gear != last_gear:
        return step, SHIFTED
    return step + advance(exchange), RUNNING
