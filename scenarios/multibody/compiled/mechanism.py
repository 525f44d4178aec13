"""Read an assembled Chrono system into plain numbers: a structure, which is compiled, and sizes, which are not."""

from typing import NamedTuple

import numpy as np

from collect_base.types import Floats
from scenarios.multibody.assembly import Assembly, xyz
from scenarios.multibody.compiled.joints import KINDS, MOTORS
from scenarios.multibody.stepper import Exchanged

# Below this, a size differs from 0 or 1 by the rounding of frames only.
_ROUNDING = 1e-14


class Joint(NamedTuple):
    """`parts` counts the bodies and then the shafts. `sizes` are places in the array of all sizes."""

    kind: str
    parts: tuple[int, ...]
    sizes: range
    motor: int | None


class Structure(NamedTuple):
    """Each body's sizes are its mass, its moments and its products of inertia. Each shaft's is its inertia.

    `plain` has the sizes that are 0, 1 or -1, and so save arithmetic, and None for the others.
    """

    # The step, and gravity
    setting: range
    bodies: tuple[range, ...]
    shafts: tuple[range, ...]
    joints: tuple[Joint, ...]
    fixed: frozenset[int]
    base: int | None
    exchanged_shafts: int
    plain: tuple[float | None, ...]


def read_mechanism(
    assembly: Assembly, exchanged: Exchanged, exchanged_shafts: int, step_s: float
) -> tuple[Structure, Floats]:
    """`exchanged` has all bodies and shafts, of which kernels see the first `exchanged_shafts`."""
    (bodies, shafts, _, base, _), system, sizes = exchanged, assembly.system, list[float]()
    numbers = {id(part): number for number, part in enumerate([*bodies, *shafts])}
    items = len(system.GetLinks()) + len(system.GetOtherPhysicsItems())
    if assembly.nodes or (len(bodies), items) != (len(system.GetBodies()), len(assembly.joints)):
        raise ValueError("this model has parts that the compiled stepper does not know; set engine.solver=direct")

    def placed(*values: float) -> range:
        sizes.extend(values)
        return range(len(sizes) - len(values), len(sizes))

    setting = placed(step_s, *xyz(system.GetGravitationalAcceleration()))
    of_bodies = tuple(placed(each.GetMass(), *xyz(each.GetInertiaXX()), *xyz(each.GetInertiaXY())) for each in bodies)
    of_shafts = tuple(placed(each.GetInertia()) for each in shafts)
    joints: list[Joint] = []
    for link, parts in assembly.joints:
        if (kind := type(link).__name__) not in KINDS:
            raise ValueError(f"the compiled stepper has no {kind}; set engine.solver=direct")
        motor = sum(each.kind in MOTORS for each in joints) if kind in MOTORS else None
        joints.append(Joint(kind, tuple(numbers[id(part)] for part in parts), placed(*KINDS[kind].sizes(link)), motor))

    values = np.array(sizes)
    whole = values.round().clip(-1, 1) + 0.0
    is_plain = np.abs(values - whole) < _ROUNDING
    structure = Structure(
        setting,
        of_bodies,
        of_shafts,
        tuple(joints),
        frozenset(number for number, body in enumerate(bodies) if body.IsFixed()),
        None if base is None else numbers[id(base)],
        exchanged_shafts,
        tuple(np.where(is_plain, whole, np.array(None)).tolist()),
    )
    return structure, np.where(is_plain, whole, values)
