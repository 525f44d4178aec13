"""The brakes, and the loads that reach each wheel."""

from collect_base.jit import inline
from collect_base.vectors import ZERO, Vector, Y, dot, rotate, scale, vector
from scenarios.multibody.exchange import Exchange, add_load, angular_velocity, rotation
from scenarios.vehicles.wheeled.layout import CHASSIS, CORNERS, SPINDLE
from scenarios.vehicles.wheeled.step.memory import VehicleParameters, VehicleWork, WheeledMachine
from scenarios.vehicles.wheeled.tires.contact import wheel_axis


@inline
def wheel_load(work: VehicleWork, wheel: int) -> tuple[Vector, Vector]:
    return vector(work.wheel_loads[wheel, :3]), vector(work.wheel_loads[wheel, 3:])


@inline
def set_friction(machine: WheeledMachine, wheel: int, rolling_nm: float) -> None:
    """The brake rubs on the body that holds it, and the rolling resistance on the ground."""
    vehicle, state, work, exchange, _ = machine
    brake_nm = state.applied.braking * vehicle.driveline.brake_capacity_nm[wheel]
    share = held_radps = 0.0
    if brake_nm > 0.0:
        share = brake_nm / (brake_nm + rolling_nm)
        held_radps = dot(angular_velocity(exchange, vehicle.brake_bodies[wheel]), _brake_axis(vehicle, exchange, wheel))
    work.spin.friction_limit_nm[wheel], work.spin.brake_share[wheel] = brake_nm + rolling_nm, share
    work.spin.rubbing_radps[wheel] = work.spin.wheels_radps[wheel] - share * held_radps


@inline
def apply_wheel_loads(machine: WheeledMachine) -> None:
    vehicle, state, work, exchange, _ = machine
    for wheel in range(CORNERS):
        force_n, moment_nm = wheel_load(work, wheel)
        add_load(exchange, SPINDLE + wheel, force_n, moment_nm)
        if vehicle.driveline.is_locked:
            lock_nm = scale(work.spin.lock_nm[wheel], wheel_axis(exchange, wheel))
            add_load(exchange, SPINDLE + wheel, ZERO, lock_nm)
            add_load(exchange, CHASSIS, ZERO, scale(-1.0, lock_nm))
        brake_nm = work.spin.brake_share[wheel] * state.spin.friction_nm[wheel]
        if brake_nm != 0.0:
            add_load(exchange, SPINDLE + wheel, ZERO, scale(brake_nm, wheel_axis(exchange, wheel)))
            reaction_nm = scale(-brake_nm, _brake_axis(vehicle, exchange, wheel))
            add_load(exchange, vehicle.brake_bodies[wheel], ZERO, reaction_nm)


@inline
def _brake_axis(vehicle: VehicleParameters, exchange: Exchange, wheel: int) -> Vector:
    """Of the half of the brake that does not turn."""
    return rotate(rotation(exchange, CHASSIS if vehicle.brakes_inboard[wheel] else SPINDLE + wheel), Y)
