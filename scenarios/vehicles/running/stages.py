"""The stages that every step of a vehicle of our own assembly has: the first, and the check of its body."""

from typing import Protocol

from collect_base.jit import inline
from collect_base.types import Floats
from collect_base.vectors import Vector
from scenarios.health.statuses import CAME_APART, RUNNING
from scenarios.multibody.exchange import Exchange, point_state, rotation
from scenarios.multibody.watch import Ledger, Watch, joints_hold
from scenarios.vehicles.contact.body import BodyContact
from scenarios.vehicles.running.actuators import Command
from scenarios.vehicles.running.checks import Margins, chassis_status
from scenarios.vehicles.running.journey import Journey, mark, travel
from scenarios.vehicles.running.site import Site, is_inspected

_CHASSIS = 0


class Watched(Protocol):
    """What every such vehicle's `State` has."""

    ledger: Ledger
    margins: Margins
    journey: Journey


@inline
def begin_step(
    site: Site, state: Watched, watch: Watch, exchange: Exchange, origin_m: Vector, step: int, values: Floats
) -> tuple[Command, int]:
    """The command to apply, and whether the vehicle may go on from where it is. A fourth value is for reverse."""
    given = values[0], values[1], values[2], values[3] if len(values) > 3 else 0.0
    (position_m, velocity_mps), attitude = point_state(exchange, _CHASSIS, origin_m), rotation(exchange, _CHASSIS)
    status = chassis_status(site, state.margins, step, position_m, attitude)
    if status != RUNNING:
        return given, status
    if is_inspected(site.clock, step) and not joints_hold(watch, state.ledger, exchange):
        return given, CAME_APART
    return travel(site, state.journey, step, given, position_m, attitude, velocity_mps)


@inline
def body_holds(site: Site, state: Watched, exchange: Exchange, origin_m: Vector, step: int, body: BodyContact) -> bool:
    """Whether nothing has pierced it. Its first touch is marked."""
    if body.holds and body.touch_class:
        mark(state.journey.first_body_touch, site, step, point_state(exchange, _CHASSIS, origin_m)[0])
    return body.holds
