"""The kernel's checks that a wheeled vehicle's model still holds."""

from collect_base.jit import inline
from collect_base.units import GRAVITY_MPS2
from collect_base.vectors import Vector, dot, rotate, subtract, vector
from scenarios.multibody.exchange import Exchange, point_state, rotation
from scenarios.multibody.watch import energy_is_explained, moving_energy_j, turning_energy_j
from scenarios.vehicles.powertrain.power import spinning_energy_j
from scenarios.vehicles.wheeled.layout import CHASSIS, CORNERS
from scenarios.vehicles.wheeled.step.memory import (
    Steering,
    WheeledMachine,
)

_STEERING_ARM_M = 0.1


@inline
def accounts_for_energy(machine: WheeledMachine, stored_j: float, strain_n: float, step_s: float) -> bool:
    """The ledger covers all from the crankshaft on. `stored_j` is what springs, tires and body hold.

    The steering's torque is unknown. It is allowed the vehicle's weight, or `strain_n`, on an arm about the kingpins.
    """
    vehicle, state, work, exchange, _ = machine
    spins_radps, steering = work.spin.wheels_radps, vehicle.steering
    energy_j = stored_j + moving_energy_j(vehicle.watch, exchange) + turning_energy_j(vehicle.watch, exchange, CHASSIS)
    energy_j += spinning_energy_j(vehicle.powertrain, state)
    for wheel in range(CORNERS):
        for other in range(CORNERS):
            energy_j += vehicle.driveline.inertia_kgm2[wheel, other] * spins_radps[wheel] * spins_radps[other] / 2
    steering_nm = _STEERING_ARM_M * max(GRAVITY_MPS2 * vehicle.watch.mass_kg, strain_n)
    supply_w = work.supply_w + steering_nm * steering.wheel_lock_rad * abs(state.applied.steering_per_s)
    return energy_is_explained(vehicle.watch, state.ledger, energy_j, step_s * supply_w)


@inline
def steering_strain_n(force_n: Vector, moment_nm: Vector) -> float:
    """A tire's share of `strain_n`, for the load with which it is pressed."""
    strain_n = 0.0
    for k in range(3):
        strain_n += abs(force_n[k]) + abs(moment_nm[k]) / _STEERING_ARM_M
    return strain_n


@inline
def idler_gap_m(steering: Steering, exchange: Exchange) -> float:
    """How far the idler arm's tip is out of its plane."""
    root_m = point_state(exchange, CHASSIS, vector(steering.idler_root_m))[0]
    tip_m = point_state(exchange, steering.link, vector(steering.idler_tip_m))[0]
    return abs(dot(subtract(tip_m, root_m), rotate(rotation(exchange, CHASSIS), vector(steering.idler_axis))))
