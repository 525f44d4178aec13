"""A wheeled vehicle's step, stage by stage."""

from typing import Any

from collect_base.jit import inline, kernel
from collect_base.types import Floats, Structured
from collect_base.vectors import vector
from scenarios.health.statuses import RUNNING
from scenarios.multibody.exchange import (
    clear_loads,
    integrate,
    move_motor,
)
from scenarios.vehicles.running.actuators import Command, actuate
from scenarios.vehicles.running.drag import apply_drag
from scenarios.vehicles.running.site import Site, is_recorded
from scenarios.vehicles.running.stages import begin_step
from scenarios.vehicles.wheeled.layout import CHASSIS, STEERING
from scenarios.vehicles.wheeled.powertrain.drive import begin_drive, finish_drive
from scenarios.vehicles.wheeled.step import on_rigid_ground, on_soil  # noqa: F401 (they implement `footing`)
from scenarios.vehicles.wheeled.step.antiroll import apply_bars
from scenarios.vehicles.wheeled.step.footing import contact_status, find_contacts, record_tires, solve_wheels
from scenarios.vehicles.wheeled.step.memory import WheeledMachine
from scenarios.vehicles.wheeled.step.recording import (
    record_vehicle,
)
from scenarios.vehicles.wheeled.step.suspension import apply_suspension
from scenarios.vehicles.wheeled.step.wheels import apply_wheel_loads


@kernel
def take_steps(
    first: int, commands: Floats, only_look: bool, rows: Structured, machine: WheeledMachine, site: Site, footing: Any
) -> tuple[int, int, int]:
    """As `CoreWorld` describes."""
    vehicle, state, work, exchange, call = machine
    step_s, taken = site.clock.step_s, 0
    for step in range(first, first + len(commands)):
        given = commands[step - first]
        command, status = begin_step(site, state, vehicle.watch, exchange, vector(vehicle.origin_m), step, given)
        if status != RUNNING:
            return step, taken, status

        # Actuators
        _move_actuators(machine, command, step, step_s)

        # Contact
        clear_loads(exchange)
        contacts = find_contacts(footing, machine, site, step)

        # Forces that follow from the present state, and the checks that need them
        springs_j = _apply_springs_and_drag(machine, step_s)
        power = begin_drive(vehicle, state, work, exchange, step * step_s, step_s)
        status = contact_status(footing, contacts, machine, site, step, springs_j)
        if status != RUNNING:
            return step, taken, status

        # Forces that follow from the wheels' spin at the end of the step
        solve_wheels(footing, contacts, machine, step_s)
        driveshaft_nm = finish_drive(vehicle, state, exchange, power, step_s)
        apply_wheel_loads(machine)

        # Recording
        if only_look or is_recorded(site.clock, step):
            record_vehicle(rows[taken], machine, command, power, driveshaft_nm)
            record_tires(footing, contacts, machine, site, rows[taken])
            taken += 1

        # Integration
        if only_look or not integrate(call):
            return step, taken, RUNNING
    return first + len(commands), taken, RUNNING


@inline
def _move_actuators(machine: WheeledMachine, command: Command, step: int, step_s: float) -> None:
    applied, lock = machine.state.applied, machine.vehicle.steering.lock
    last_steering = applied.steering
    actuate(machine.vehicle.actuators, applied, command, step, step_s)
    move_motor(machine.exchange, STEERING, last_steering * lock, applied.steering * lock, step_s)


@inline
def _apply_springs_and_drag(machine: WheeledMachine, step_s: float) -> float:
    """Returns the springs' energy."""
    vehicle, state, _, exchange, _ = machine
    apply_drag(vehicle.drag_area_m2, exchange, CHASSIS)
    springs_j = apply_suspension(vehicle.suspension, exchange)
    return springs_j + apply_bars(vehicle.bars, state.bar_damping_nm, exchange, step_s)
