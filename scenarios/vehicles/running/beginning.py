"""The first stage of every step of a vehicle of our own assembly."""

from typing import Protocol

from collect_base.jit import inline
from collect_base.vectors import Vector
from scenarios.health.statuses import CAME_APART, RUNNING
from scenarios.multibody.exchange import Exchange, point_state, rotation
from scenarios.multibody.watch import Ledger, Watch, joints_hold
from scenarios.vehicles.running.actuators import Command
from scenarios.vehicles.running.checks import Margins, chassis_status
from scenarios.vehicles.running.journey import Journey, travel
from scenarios.vehicles.running.site import Site, is_inspected

_CHASSIS = 0


class Watched(Protocol):
    """What every such vehicle's `State` has."""

    ledger: Ledger
    margins: Margins
    journey: Journey


@inline
def begin_step(
    site: Site, state: Watched, watch: Watch, exchange: Exchange, origin_m: Vector, step: int, given: Command
) -> tuple[Command, int]:
    """The command to apply, and whether the vehicle may go on from where it is."""
    (position_m, velocity_mps), attitude = point_state(exchange, _CHASSIS, origin_m), rotation(exchange, _CHASSIS)
    status = chassis_status(site, state.margins, step, position_m, attitude)
    if status != RUNNING:
        return given, status
    if is_inspected(site.clock, step) and not joints_hold(watch, state.ledger, exchange):
        return given, CAME_APART
    return travel(site, state.journey, step, given, position_m, attitude, velocity_mps)
