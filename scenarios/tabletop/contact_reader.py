"""Read Chrono's contacts into an array.

A row has the tags of bodies A and B, the gap, and four vectors in the world frame: the point midway between the
surfaces, the normal from A to B, the force on B, and B's velocity against A.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pychrono as chrono

from collect_base.types import Floats
from scenarios.multibody.assembly import xyz
from scenarios.multibody.installation import native_module

GAP = 2
# With the number of the step after the reader's columns
STEPS_ROW = 16


def contact_reader(system: Any) -> Callable[[], Floats]:
    if native := native_module():
        return native.contact_reader(system, isinstance(system, chrono.ChSystemSMC))
    return swig_contact_reader(system)


def swig_contact_reader(system: Any) -> Callable[[], Floats]:
    """What the native reader does, a hundred times more slowly."""
    rows: list[tuple[float, ...]] = []

    class Reader(chrono.ReportContactCallback):  # type: ignore[misc]
        def OnReportContact(
            self,
            on_a: Any,
            on_b: Any,
            plane: Any,
            gap_m: float,
            _: float,
            force: Any,
            __: Any,
            a: Any,
            b: Any,
            ___: int,
        ) -> bool:
            vectors = (
                (on_a + on_b) / 2,
                plane.GetAxisX(),
                plane * force,
                b.GetContactPointSpeed(on_b) - a.GetContactPointSpeed(on_a),
            )
            rows.append(
                (
                    a.GetPhysicsItem().GetTag(),
                    b.GetPhysicsItem().GetTag(),
                    gap_m,
                    *(x for each in vectors for x in xyz(each)),
                )
            )
            return True

    reader = Reader()

    def read() -> Floats:
        rows.clear()
        system.GetContactContainer().ReportAllContacts(reader)
        return np.array(rows).reshape(-1, 15)

    return read
