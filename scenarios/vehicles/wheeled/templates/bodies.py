"""The rigid bodies that templates describe."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from collect_base.types import Floats
from scenarios.vehicles.sheet import Sheet

if TYPE_CHECKING:  # it loads PyChrono
    from scenarios.multibody.assembly import Assembly


class Component(NamedTuple):
    """Of a chassis, in its reference frame. A void has a negative mass."""

    mass_kg: float
    centre_m: Floats
    inertia_kgm2: Floats


def chassis_of(sheet: Sheet) -> list[Component]:
    sheet.template(["RigidChassis"])
    components = []
    for each in sheet.sections("Components"):
        place, sign = each.section("Centroidal Frame"), -1 if each.flag("Void") else 1
        rotation = place.rotation("Orientation")
        inertia_kgm2 = rotation @ _tensor_kgm2(each.vector("Moments of Inertia"), each) @ rotation.T
        components.append(Component(sign * each.positive("Mass"), place.vector("Location"), sign * inertia_kgm2))
    if sum(each.mass_kg for each in components) <= 0:
        raise sheet.error("Components", "have no mass; add one that has")
    return components


def add_body(
    assembly: "Assembly", part: Sheet, centre_m: Floats, rotation: Floats | None = None, in_vehicle_frame: bool = False
) -> Any:
    """Its inertia is in its own frame, unless the file says otherwise."""
    if part.has("Inertia") and not part.has("Moments of Inertia"):
        return assembly.body(part.positive("Mass"), part.positives("Inertia"), centre_m, rotation)
    inertia_kgm2 = _tensor_kgm2(part.positives("Moments of Inertia"), part)
    if in_vehicle_frame and rotation is not None:
        inertia_kgm2 = rotation.T @ inertia_kgm2 @ rotation
    return assembly.body(part.positive("Mass"), inertia_kgm2, centre_m, rotation)


def _tensor_kgm2(moments_kgm2: Floats, part: Sheet) -> Floats:
    (xx, yy, zz), (xy, xz, yz) = moments_kgm2, part.vector("Products of Inertia")
    tensor_kgm2 = np.array([(xx, xy, xz), (xy, yy, yz), (xz, yz, zz)])
    if np.linalg.eigvalsh(tensor_kgm2).min() < -1e-9:
        raise part.error("Products of Inertia", "and the moments are those of no body; correct them")
    return tensor_kgm2
