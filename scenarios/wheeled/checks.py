"""The kernel's checks that a wheeled vehicle's model still holds."""

from collect_base.jit import inline
from collect_base.types import Floats
from collect_base.vectors import add, dot, rotate, subtract, vector
from scenarios.health.endings import LARGEST_MISFIT_M
from scenarios.health.statuses import CAME_APART, DUG_THROUGH, GAINED_ENERGY, MET_AN_EDGE, RUNNING
from scenarios.multibody.exchange import Exchange, point_state, position, rotation
from scenarios.multibody.watch import energy_is_explained, joints_hold, moving_energy_j, turning_energy_j
from scenarios.vehicles.checks import chassis_status, fits, wheel_misfit_m
from scenarios.vehicles.course import Course, is_inspected
from scenarios.wheeled.layout import CHASSIS, CORNERS, SPINDLE
from scenarios.wheeled.tire import Contact, tire_energy_j
from scenarios.wheeled.vehicle import Steering, Vehicle, VehicleState, VehicleWork
from terrain.surface import surface


@inline
def pose_status(
    step: int, vehicle: Vehicle, state: VehicleState, course: Course, heights_m: Floats, exchange: Exchange
) -> int:
    position_m = point_state(exchange, CHASSIS, vector(vehicle.origin_m))[0]
    status = chassis_status(course, heights_m, state.margins, step, position_m, rotation(exchange, CHASSIS))
    if status != RUNNING:
        return status
    if is_inspected(course, step) and not joints_hold(vehicle.watch, state.ledger, exchange):
        return CAME_APART
    for wheel in range(CORNERS if vehicle.on_soil else 0):
        x_m, y_m, z_m = position(exchange, SPINDLE + wheel)
        top_m, up = surface(heights_m, course.length_m, course.width_m, x_m, y_m)
        if (z_m - top_m + vehicle.soil_depth_m) * up[2] < vehicle.rigid_radius_m:
            return DUG_THROUGH
    return RUNNING


@inline
def tires_status(
    step: int,
    vehicle: Vehicle,
    state: VehicleState,
    work: VehicleWork,
    course: Course,
    heights_m: Floats,
    exchange: Exchange,
    contacts: tuple[Contact, ...],
    stored_j: float,
) -> int:
    for wheel in range(CORNERS):
        contact = contacts[wheel]
        stored_j += tire_energy_j(vehicle.tires[wheel], contact, state.spin.shear_m[wheel])
        # A tire that is suddenly this much deeper in the ground was in it before, and did not feel it.
        jump_m = contact.deflection_m - state.deflections_m[wheel]
        if jump_m > LARGEST_MISFIT_M:
            return MET_AN_EDGE
        state.deflections_m[wheel] = contact.deflection_m
    explained = accounts_for_energy(vehicle, state, work, exchange, stored_j, course.step_s)
    if not explained or is_inspected(course, step):  # where the ground is the cause, that is the more useful reason
        for wheel in range(CORNERS):
            contact, radius_m = contacts[wheel], vehicle.tires[wheel].radius_m
            centre_m = position(exchange, SPINDLE + wheel)
            felt_m = add(centre_m, contact.arm_m)
            misfit_m = wheel_misfit_m(course, heights_m, centre_m, contact.axis, radius_m, felt_m, contact.up)
            if not fits(state.margins, misfit_m):
                return MET_AN_EDGE
    return RUNNING if explained else GAINED_ENERGY


@inline
def accounts_for_energy(
    vehicle: Vehicle, state: VehicleState, work: VehicleWork, exchange: Exchange, stored_j: float, step_s: float
) -> bool:
    """The ledger covers all from the crankshaft on. `stored_j` is what springs and tires hold."""
    spins_radps, powertrain, steering = work.wheels_radps, vehicle.powertrain, vehicle.steering
    energy_j = stored_j + moving_energy_j(vehicle.watch, exchange) + turning_energy_j(vehicle.watch, exchange, CHASSIS)
    energy_j += (
        powertrain.pump_kgm2 * state.crankshaft_radps**2 + powertrain.turbine_kgm2 * state.turbine_radps**2
    ) / 2
    for wheel in range(CORNERS):
        for other in range(CORNERS):
            energy_j += vehicle.driveline.inertia_kgm2[wheel, other] * spins_radps[wheel] * spins_radps[other] / 2
    supply_w = work.supply_w + steering.most_work_j * abs(state.applied.steering_per_s)
    return energy_is_explained(vehicle.watch, state.ledger, energy_j, step_s * supply_w)


@inline
def idler_gap_m(steering: Steering, exchange: Exchange) -> float:
    """How far the idler arm's tip is out of its plane."""
    root_m = point_state(exchange, CHASSIS, vector(steering.idler_root_m))[0]
    tip_m = point_state(exchange, steering.link, vector(steering.idler_tip_m))[0]
    return abs(dot(subtract(tip_m, root_m), rotate(rotation(exchange, CHASSIS), vector(steering.idler_axis))))
