"""The room, the robot and the objects as the contact kernels know them. It needs no PyChrono."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from collect_base.quaternions import quaternion_of
from collect_base.records import array_of
from collect_base.rotations import axes
from collect_base.types import Floats, Json
from scenarios.multibody.contact import memory
from scenarios.multibody.contact.hulls import hull_solid
from scenarios.multibody.contact.memory import FIXED, LINK, RIGID, SOFT, Body, Contacts
from scenarios.multibody.contact.placing import find_points_at
from scenarios.multibody.contact.search import MOST_CORNERS
from scenarios.multibody.contact.solids import BOX, CYLINDER, TRIANGLE, Solid
from scenarios.tabletop.objects import shapes
from scenarios.tabletop.objects.beam_mesh import Mesh
from scenarios.tabletop.objects.layout import damping_ratio, shape_of
from scenarios.tabletop.objects.own_shapes import OwnShape
from scenarios.tabletop.robot import kinematics as robot
from scenarios.tabletop.robot import servo

# Of every rigid edge
_ROUNDING_M = 5e-4
_ALONG_X = axes((0, 1, 0), (1, 0, 0)).T
_POINTS_PER_SOLID = 24
# Its own constraint, and a stop on each axis
_OF_THE_SERVO = 4
# A pair takes the lower of each value, so it is the object's that count.
_HARD = {"friction": shapes.FRICTION, "static_friction": shapes.STATIC_FRICTION, "stiffness_npm": 1e7, "restitution": 1}


def meshes_of(drawn: list[Json]) -> list[Mesh]:
    return [Mesh(each["cells"], shapes.BEAM_SIZE_M) for each in drawn if each["kind"] == "beam"]


def new_contacts(drawn: list[Json], stiffness_scale: float = 1.0) -> Contacts:
    """A body's number in the rows is one less than its place here."""
    bodies: list[Body] = []
    solids: list[Solid] = []

    def add(kind: int, own: list[Json], material: Json, **keys: Any) -> None:
        first = len(solids)
        solids.extend(Solid(**dict[str, Any](body=len(bodies), part=part) | each) for part, each in enumerate(own))
        bodies.append(
            Body(
                kind=kind,
                solids=np.array([first, len(solids)]),
                friction=material["friction"],
                static_friction=material["static_friction"],
                stiffness_npm=stiffness_scale * material["stiffness_npm"],
                damping_ratio=damping_ratio(material["restitution"]),
                rolling_resistance_m=material.get("rolling_resistance_m", 0.0),
                **keys,
            )
        )

    # The floor, and walls for what rolls on and on. Each is a block of the room's size.
    sides = np.array([(0, 0, -0.5), (1, 0, 0.5), (-1, 0, 0.5), (0, 1, 0.5), (0, -1, 0.5)])
    room = [_box(shapes.ROOM_SIZE_M, at_m) for at_m in sides * shapes.ROOM_SIZE_M + (0, 0, shapes.FLOOR_M)]
    table = [_box(shapes.TABLE_SIZE_M, (0, 0, shapes.TABLE_TOP_M - shapes.TABLE_SIZE_M[2] / 2))]
    for blocks in (room, table):
        add(FIXED, [each | {"centre_m": each["own_centre_m"]} for each in blocks], _HARD)
    for link, length_m in zip(_links(), robot.LENGTHS_M[1:], strict=True):
        add(LINK, link, _HARD, slot=servo.SLOT, reach_m=length_m)

    slots, rigid = servo.SLOT + 1, [each for each in drawn if each["kind"] != "beam"]
    for each in rigid:
        shape = shape_of(each)
        inertia = {"mass_kg": each["mass_kg"], "moments_kgm2": shape.inertia_kgm2(each["mass_kg"])}
        add(RIGID, list(_parts(shape)), each, slot=slots, reach_m=shape.radius_m, **inertia)
        slots += 2
    nodes, meshes = 0, meshes_of(drawn)
    for each, mesh in zip(drawn[len(rigid) :], meshes, strict=True):
        skin = {"kind": TRIANGLE, "rounding_m": shapes.BEAM_SWEPT_RADIUS_M}
        add(SOFT, [skin | {"part": cell, "nodes": nodes + own} for cell, own in mesh.triangles()], each, slot=slots)
        nodes += len(mesh.rest_m)

    points = _POINTS_PER_SOLID * len(solids) + sum(int(each.hull_counts[0]) for each in solids)
    return Contacts(
        bodies=array_of(*bodies),
        solids=array_of(*solids),
        slots=array_of(memory.Slot(), copies=slots + nodes),
        points=array_of(memory.Point(), copies=points),
        earlier=array_of(memory.Point(), copies=points),
        pairs=array_of(memory.Pair(), copies=len(bodies) ** 2).reshape(len(bodies), -1),
        constraints=array_of(
            memory.Constraint(), copies=_OF_THE_SERVO + 2 * points + sum(len(each.tetrahedra) for each in meshes)
        ),
        counts=memory.Counts(),
        outlines_m=np.zeros((3, MOST_CORNERS, 3)),
        simplex_m=np.zeros((4, 6)),
    )


def deepest_overlap(drawn: list[Json], states: Floats) -> tuple[float, int, int]:
    """With the robot at home and the objects in these states: the depth, and the numbers of the two bodies."""
    contacts, meshes = new_contacts(drawn), meshes_of(drawn)
    links = [
        (*(pose[:3, 3] + length_m / 2 * pose[:3, 0]), *quaternion_of(pose[:3, :3]), *[0] * 6)
        for pose, length_m in zip(
            robot.link_poses(robot.joint_angles_rad(robot.HOME_M))[2:], robot.LENGTHS_M[1:], strict=True
        )
    ]
    nodes = [mesh.node_states(state) for mesh, state in zip(meshes, states[len(states) - len(meshes) :], strict=True)]
    find_points_at(contacts, np.vstack([links, states]), np.vstack([np.empty((0, 6)), *nodes]))
    found = np.asarray(contacts.points)[: contacts.counts.points][["gap_m", "body_a", "body_b"]].tolist()
    gap_m, a, b = min(found, default=(0.0, 0, 0))
    return -gap_m, a + shapes.FLOOR, b + shapes.FLOOR


def _box(size_m: ArrayLike, centre_m: ArrayLike) -> Json:
    half_m = np.asarray(size_m) / 2 - _ROUNDING_M
    return {"kind": BOX, "rounding_m": _ROUNDING_M, "half_m": half_m, "own_centre_m": centre_m}


def _cylinder(radius_m: float, length_m: float, centre_m: ArrayLike) -> Json:
    return _box((2 * radius_m, 2 * radius_m, length_m), centre_m) | {"kind": CYLINDER}


def _links() -> tuple[list[Json], list[Json]]:
    """The forearm and the hand, each about its middle."""
    middle_m, turned = np.array([robot.LENGTHS_M[2] / 2, 0, 0]), {"own_axes": _ALONG_X}
    capsule = {"kind": CYLINDER, "rounding_m": shapes.FOREARM_RADIUS_M, "half_m": (0, 0, robot.LENGTHS_M[1] / 2)}
    palm = _cylinder(shapes.HAND_RADIUS_M, shapes.HAND_LENGTH_M, (shapes.HAND_LENGTH_M / 2, 0, 0) - middle_m)
    fingers = [_box(shapes.FINGER_SIZE_M, at_m - middle_m) for at_m in shapes.FINGER_CENTRES_M]
    return [capsule | turned], [palm | turned, *fingers]


def _parts(shape: shapes.Shape | OwnShape) -> Iterator[Json]:
    if isinstance(shape, OwnShape):
        yield from _hulls(shape)
        return
    for part, middle_m in zip(shape.parts, shape.middles_m, strict=True):
        solid = _cylinder(part.radius_m, part.height_m, (0, 0, middle_m - shape.centre_m))
        yield solid | {"kind": BOX} if part.square else solid


@lru_cache(maxsize=64)
def _hulls(shape: OwnShape) -> list[Json]:
    """They are one part, since neighbouring pieces share corners."""
    solid = (piece_m for piece_m in shape.pieces_m if np.linalg.matrix_rank(piece_m - piece_m[0], 1e-6) == 3)
    return [hull_solid(piece_m, shape.standing, _ROUNDING_M) | {"part": 0} for piece_m in solid]
