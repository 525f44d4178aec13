"""Span a mechanism's bodies with a tree of pivots, and lay like limbs side by side in lanes.

A limb is what hangs together by pivots once the base is taken away: a corner of a car, or a road wheel's arm.
"""

from collections import defaultdict
from typing import NamedTuple

from scenarios.multibody.compiled.joints import KINDS
from scenarios.multibody.compiled.mechanism import Joint, Structure

# A body's number, or a joint, for each lane
type Bodies = tuple[int, ...]
type Joints = tuple[Joint, ...]


class Branch(NamedTuple):
    """A root has no joints and no parent."""

    bodies: Bodies
    joints: Joints | None
    parent: Bodies | None


class Limbs(NamedTuple):
    """One limb, or several that are built alike. Parents come first. The `loops` are pivots outside the tree."""

    branches: list[Branch]
    loops: list[Joints]


class _Limb(NamedTuple):
    bodies: list[int]
    pivots: list[Joint]


def roots_of(structure: Structure) -> list[int]:
    """The bodies that limbs hang from."""
    return sorted(structure.fixed | ({structure.base} if structure.base is not None else set()))


def limbs_of(structure: Structure) -> list[Limbs]:
    roots, alike = roots_of(structure), defaultdict(list)
    for limb in _limbs(structure, roots):
        names: dict[int, object] = {body: ("own", place) for place, body in enumerate(limb.bodies)}
        shape = tuple((joint.kind, *(names.get(part, part) for part in joint.parts)) for joint in limb.pivots)
        alike[shape].append(limb)
    return [_spanned(limbs, roots) for limbs in alike.values()]


def _limbs(structure: Structure, roots: list[int]) -> list[_Limb]:
    pivots = [joint for joint in structure.joints if KINDS[joint.kind].pivot]
    groups = [{body} for body in range(len(structure.bodies)) if body not in roots]
    for joint in pivots:
        joined = [group for group in groups if group & set(joint.parts)]
        groups = [group for group in groups if group not in joined] + [set().union(*joined)] * bool(joined)
    between_roots = [_Limb([], [joint]) for joint in pivots if set(joint.parts) <= set(roots)]
    ordered = sorted(map(sorted, groups))
    return between_roots + [
        _Limb(each, [joint for joint in pivots if set(each) & set(joint.parts)]) for each in ordered
    ]


def _spanned(limbs: list[_Limb], roots: list[int]) -> Limbs:
    """Breadth first. What no pivot leads to is free."""
    in_lanes: dict[int, Bodies] = {root: (root,) for root in roots}
    in_lanes |= {bodies[0]: bodies for bodies in zip(*(limb.bodies for limb in limbs), strict=True)}
    left: list[Joints] = list(zip(*(limb.pivots for limb in limbs), strict=True))
    reached, branches = list(roots), list[Branch]()
    while unreached := [body for body in limbs[0].bodies if body not in reached]:
        ways = (
            (joints, parent, child)
            for parent in reached
            for joints in left
            for child in joints[0].parts
            if parent in joints[0].parts and child in unreached
        )
        if way := next(ways, None):
            left.remove(way[0])
            branches.append(Branch(in_lanes[way[2]], way[0], in_lanes[way[1]]))
        else:
            branches.append(Branch(in_lanes[unreached[0]], None, None))
        reached.append(branches[-1].bodies[0])
    return Limbs(branches, left)
