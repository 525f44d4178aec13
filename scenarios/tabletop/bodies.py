"""The room, the robot and the objects as the contact kernels know them. It needs no PyChrono."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from collect_base.records import array_of
from collect_base.rotations import axes
from collect_base.types import Floats, Json
from scenarios.multibody.contact import memory
from scenarios.multibody.contact.hulls import hull_solid, rounded_core
from scenarios.multibody.contact.memory import FIXED, LINK, RIGID, SOFT, Body, Contacts
from scenarios.multibody.contact.placing import find_points_at
from scenarios.multibody.contact.search import MOST_CORNERS
from scenarios.multibody.contact.solids import BOX, CYLINDER, TRIANGLE, Solid
from scenarios.tabletop.forces import Rigid
from scenarios.tabletop.objects import shapes
from scenarios.tabletop.objects.beam_mesh import Mesh
from scenarios.tabletop.objects.fixtures import Fixture
from scenarios.tabletop.objects.layout import damping_ratio
from scenarios.tabletop.objects.own_shapes import OwnShape
from scenarios.tabletop.rig import Rig
from scenarios.tabletop.robot import kinematics as robot
from scenarios.tabletop.robot import servo
from scenarios.tabletop.robot.hands import FOREARM_RADIUS_M, Piece

# Of every rigid edge
_ROUNDING_M = 5e-4
_ALONG_X = axes((0, 1, 0), (1, 0, 0)).T
_POINTS_PER_SOLID = 32
# The tip's own, a gripper's two, and a stop for each way that they move
_OF_THE_SERVO = 8
# A pair takes the lower of each value, so it is the object's that count.
_HARD = {"stiffness_npm": 1e7, "restitution": 1}


def meshes_of(drawn: list[Json]) -> list[Mesh]:
    return [Mesh(each["cells"], shapes.BEAM_SIZE_M) for each in drawn if each["kind"] == "beam"]


def new_contacts(drawn: list[Json], rig: Rig) -> Contacts:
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
                stiffness_npm=rig.stiffness_scale * material["stiffness_npm"],
                damping_ratio=damping_ratio(material["restitution"]),
                rolling_resistance_m=material.get("rolling_resistance_m", 0.0),
                **keys,
            )
        )

    # The floor, and walls for what rolls on and on. Each is a block of the room's size.
    sides = np.array([(0, 0, -0.5), (1, 0, 0.5), (-1, 0, 0.5), (0, 1, 0.5), (0, -1, 0.5)])
    room = [_box(shapes.ROOM_SIZE_M, at_m) for at_m in sides * shapes.ROOM_SIZE_M + (0, 0, shapes.FLOOR_M)]
    table = _box(shapes.TABLE_SIZE_M, (0, 0, shapes.TABLE_TOP_M - shapes.TABLE_SIZE_M[2] / 2))
    for blocks in (room, [table, *map(_fixed, rig.fixtures)]):
        add(FIXED, [each | {"centre_m": each["own_centre_m"]} for each in blocks], _HARD)
    half_m = robot.LENGTHS_M[1] / 2
    forearm = {
        "kind": CYLINDER,
        "rounding_m": FOREARM_RADIUS_M,
        "half_m": (0, 0, half_m),
        "own_centre_m": (half_m, 0, 0),
    }
    add(LINK, [forearm | {"own_axes": _ALONG_X}], _HARD, slot=servo.SLOT, reach_m=2 * half_m)
    hand = list(map(_of_hand, rig.hand.pieces))
    add(LINK, hand, _HARD, slot=servo.SLOT, reach_m=robot.LENGTHS_M[2], has_joints=rig.hand.is_gripper)

    slots, rigid = servo.GRIPPER_SLOT + 1, [each for each in drawn if each["kind"] != "beam"]
    for each in rigid:
        shape = each["shape"]
        inertia = {"mass_kg": each["mass_kg"], "moments_kgm2": shape.inertia_kgm2(each["mass_kg"])}
        own = _hulls(shape) if isinstance(shape, OwnShape) else list(map(_of_object, shape.parts, shape.centres_m))
        add(RIGID, own, each, slot=slots, reach_m=shape.radius_m, **inertia)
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
        frictions=np.pad(rig.frictions(drawn), [(1, 0), (1, 0), (0, 0)], "edge"),  # the floor has the table's
        constraints=array_of(
            memory.Constraint(), copies=_OF_THE_SERVO + 3 * points + sum(len(each.tetrahedra) for each in meshes)
        ),
        counts=memory.Counts(),
        outlines_m=np.zeros((3, MOST_CORNERS, 3)),
        simplex_m=np.zeros((4, 6)),
    )


def at_start(drawn: list[Json], states: Floats, rig: Rig) -> tuple[Contacts, Rigid]:
    """With the robot at home and the objects in these states, and with the points at which they touch."""
    contacts, meshes, count = new_contacts(drawn, rig), meshes_of(drawn), sum("shape" in each for each in drawn)
    rigid = Rigid(
        servo.Servo(limit_n=rig.force_limit_n, tip_m=robot.HOME_M, grip_n=rig.hand.grip_n),
        np.vstack([np.zeros((2, 13)), states[:count]]),
        np.array([(each.slides, each.centre_m[1]) for each in rig.hand.pieces], float),
    )
    servo.place_links_at(rigid.servo, contacts, rigid.states, rigid.sliding)
    nodes = [mesh.node_states(state) for mesh, state in zip(meshes, states[count:], strict=True)]
    find_points_at(contacts, rigid.states, np.vstack([np.empty((0, 6)), *nodes]))
    return contacts, rigid


def deepest_overlap(drawn: list[Json], states: Floats, rig: Rig) -> tuple[float, int, int]:
    """At the start: the depth, and the numbers of the two bodies."""
    contacts = at_start(drawn, states, rig)[0]
    found = np.asarray(contacts.points)[: contacts.counts.points][["gap_m", "body_a", "body_b"]].tolist()
    gap_m, a, b = min(found, default=(0.0, 0, 0))
    return -gap_m, a + shapes.FLOOR, b + shapes.FLOOR


def _box(size_m: ArrayLike, centre_m: ArrayLike) -> Json:
    half_m = np.asarray(size_m) / 2 - _ROUNDING_M
    return {"kind": BOX, "rounding_m": _ROUNDING_M, "half_m": half_m, "own_centre_m": centre_m}


def _of_hand(piece: Piece) -> Json:
    if piece.form == "box":
        return _box(piece.size_m, piece.centre_m)
    return _box(piece.size_m[::-1], piece.centre_m) | {"kind": CYLINDER, "own_axes": _ALONG_X}


def _of_object(part: shapes.Part, centre_m: Floats) -> Json:
    if part.form == "sphere":
        return {"kind": CYLINDER, "rounding_m": part.size_m[0] / 2, "own_centre_m": centre_m}
    return _box(part.size_m, centre_m) | {"kind": BOX if part.form == "box" else CYLINDER}


def _fixed(fixture: Fixture) -> Json:
    """A ramp goes on into the table, so that its foot is no step."""
    if fixture.kind == "wall":
        return _box(fixture.size_m, fixture.corners_m.mean(axis=0)) | {"axes": fixture.rotation.T}
    length_m, width_m, height_m = fixture.size_m
    slope, floor_m, back_m = height_m / length_m, -4 * _ROUNDING_M, length_m / 2 - _ROUNDING_M
    middle_m = height_m / 2 - _ROUNDING_M * np.hypot(1, slope)  # the height of its core's slope at x = 0
    profile_m = ((floor_m - middle_m) / slope, floor_m), (back_m, floor_m), (back_m, middle_m + slope * back_m)
    core_m = np.array([(x_m, side * (width_m / 2 - _ROUNDING_M), z_m) for x_m, z_m in profile_m for side in (-1, 1)])
    return rounded_core(core_m @ fixture.rotation.T + (fixture.x_m, fixture.y_m, shapes.TABLE_TOP_M), _ROUNDING_M)


@lru_cache(maxsize=64)
def _hulls(shape: OwnShape) -> list[Json]:
    """They are one part, since neighbouring pieces share corners."""
    solid = (piece_m for piece_m in shape.pieces_m if np.linalg.matrix_rank(piece_m - piece_m[0], 1e-6) == 3)
    return [hull_solid(piece_m, shape.standing, _ROUNDING_M) | {"part": 0} for piece_m in solid]
