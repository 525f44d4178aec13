"""The kernel's checks that a wheeled vehicle's model still holds."""

from collect_base.jit import inline
from collect_base.vectors import dot, rotate, subtract, vector
from scenarios.health.statuses import CAME_APART, RUNNING
from scenarios.multibody.exchange import Exchange, point_state, rotation
from scenarios.multibody.watch import energy_is_explained, joints_hold, moving_energy_j, turning_energy_j
from scenarios.vehicles.running.checks import chassis_status
from scenarios.vehicles.running.site import Site, is_inspected
from scenarios.vehicles.wheeled.layout import CHASSIS, CORNERS
from scenarios.vehicles.wheeled.step.memory import (
    Steering,
    WheeledMachine,
)


@inline
def pose_status(machine: WheeledMachine, site: Site, step: int) -> int:
    vehicle, state, _, exchange, _ = machine
    position_m = point_state(exchange, CHASSIS, vector(vehicle.origin_m))[0]
    status = chassis_status(site, state.margins, step, position_m, rotation(exchange, CHASSIS))
    if status == RUNNING and is_inspected(site.clock, step) and not joints_hold(vehicle.watch, state.ledger, exchange):
        return CAME_APART
    return status


@inline
def accounts_for_energy(machine: WheeledMachine, stored_j: float, step_s: float) -> bool:
    """The ledger covers all from the crankshaft on. `stored_j` is what springs and tires hold."""
    vehicle, state, work, exchange, _ = machine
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
