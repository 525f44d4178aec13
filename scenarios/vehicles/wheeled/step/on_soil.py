"""Rigid wheels on soil, whose loads are known before the step."""

import math

from collect_base.jit import implements
from collect_base.vectors import dot, norm
from scenarios.health.statuses import DUG_THROUGH, GAINED_ENERGY, RUNNING
from scenarios.multibody.exchange import (
    position,
)
from scenarios.vehicles.running.site import Site, ground_at
from scenarios.vehicles.running.support import SoilLoads
from scenarios.vehicles.wheeled.columns import WheeledRow
from scenarios.vehicles.wheeled.layout import CORNERS, SPINDLE
from scenarios.vehicles.wheeled.step.checks import accounts_for_energy
from scenarios.vehicles.wheeled.step.footing import contact_status, find_contacts, record_tires, solve_wheels
from scenarios.vehicles.wheeled.step.memory import WheeledMachine
from scenarios.vehicles.wheeled.step.recording import record_frictions, record_spindle
from scenarios.vehicles.wheeled.step.wheels import set_friction, wheel_load
from scenarios.vehicles.wheeled.tires.contact import (
    wheel_axis,
)
from scenarios.vehicles.wheeled.tires.wheel_spin import solve_friction_only
from terrain.obstacles.solids import GROUND, NOTHING


@implements(find_contacts, SoilLoads)
def _find_contacts(footing: SoilLoads, machine: WheeledMachine, site: Site) -> bool:
    """Whether a wheel has reached the floor under the soil."""
    for wheel in range(CORNERS):
        x_m, y_m, z_m = position(machine.exchange, SPINDLE + wheel)
        top_m, up = ground_at(site, x_m, y_m)
        if (z_m - top_m + footing.depth_m) * up[2] < footing.radius_m:
            return True
    return False


@implements(contact_status, SoilLoads)
def _contact_status(
    footing: SoilLoads, on_the_floor: bool, machine: WheeledMachine, site: Site, step: int, stored_j: float
) -> int:
    if on_the_floor:
        return DUG_THROUGH
    return RUNNING if accounts_for_energy(machine, stored_j, 0.0, site.clock.step_s) else GAINED_ENERGY


@implements(solve_wheels, SoilLoads)
def _solve_wheels(footing: SoilLoads, on_the_floor: bool, machine: WheeledMachine, step_s: float) -> None:
    vehicle, state, work, exchange, _ = machine
    for wheel in range(CORNERS):
        for part in range(6):
            work.wheel_loads[wheel, part] = footing.wheel_loads[wheel, part]
        work.spin.other_nm[wheel] += dot(wheel_load(work, wheel)[1], wheel_axis(exchange, wheel))
        set_friction(machine, wheel, 0.0)
    solve_friction_only(vehicle.driveline, state.spin, work.spin, step_s)


@implements(record_tires, SoilLoads)
def _record_tires(footing: SoilLoads, on_the_floor: bool, machine: WheeledMachine, row: WheeledRow) -> None:
    """As in the published data, the slips are those of a level wheel."""
    for wheel, tire in enumerate((row.tire_fl, row.tire_fr, row.tire_rl, row.tire_rr)):
        lateral_mps = record_spindle(tire, machine, wheel, footing.radius_m)
        tire.longitudinal_slip = tire.slip_ratio
        tire.slip_angle_rad = math.atan2(lateral_mps, max(abs(tire.wheel_vx_mps), 1e-6))
        tire.camber_angle_rad = tire.deflection_m = 0.0
    record_frictions(row, footing.friction, footing.friction, footing.friction, footing.friction)
    for wheel, touch in enumerate((row.contact_fl, row.contact_fr, row.contact_rl, row.contact_rr)):
        touch.class_id = GROUND if norm(wheel_load(machine.work, wheel)[0]) > 0.0 else NOTHING
