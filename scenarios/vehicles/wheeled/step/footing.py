"""The stages of a step that differ with the footing. Each kind of `Support.record` has a file that implements them."""

from typing import Any

from scenarios.vehicles.running.site import Site
from scenarios.vehicles.wheeled.columns import WheeledRow
from scenarios.vehicles.wheeled.step.memory import WheeledMachine


def find_contacts(footing: Any, machine: WheeledMachine, site: Site, step: int, /) -> Any:
    """Whatever the other three need to know of where and how hard the wheels touch. It adds the body's load."""
    raise NotImplementedError


def contact_status(
    footing: Any, contacts: Any, machine: WheeledMachine, site: Site, step: int, stored_j: float, /
) -> int:
    """Whether the contact's model and the energy ledger still hold. `stored_j` is what the springs hold."""
    raise NotImplementedError


def solve_wheels(footing: Any, contacts: Any, machine: WheeledMachine, step_s: float, /) -> None:
    """Find the wheels' gain of spin and their friction torques, and fill in `work.wheel_loads`."""
    raise NotImplementedError


def record_tires(footing: Any, contacts: Any, machine: WheeledMachine, site: Site, row: WheeledRow, /) -> None:
    """The `tire_*`, `terrain_*` and `contact_*` columns."""
    raise NotImplementedError
