"""What the room, the robot and the objects look like."""

import colorsys
import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from collect_base.rotations import heading
from collect_base.types import Floats, Json
from scenarios.channels.rendering.camera import Camera
from scenarios.channels.rendering.meshes import Colour, Mesh, box, convex, cylinder, joined, sheet, sides, turned
from scenarios.channels.rendering.patterns import pattern_levels
from scenarios.channels.rendering.renderer import Stage
from scenarios.tabletop.filming.room import Pattern
from scenarios.tabletop.objects import shapes
from scenarios.tabletop.objects.own_shapes import OwnShape
from scenarios.tabletop.objects.shapes import FLOOR_M, GOAL_TOLERANCE_M, ROOM_SIZE_M, TABLE_SIZE_M, TABLE_TOP_M
from scenarios.tabletop.rig import Rig
from scenarios.tabletop.robot.hands import FOREARM_RADIUS_M, Hand
from scenarios.tabletop.robot.kinematics import COMMAND_ORIGIN_M, LENGTHS_M, SHOULDER_M

_SHADOW_SPACE_M, _CLIP_M = (1.7, 1.7, 6.0), (0.005, 30.0)
_PAINT_M = 2e-4
_LIT_M = np.array([0.0, 0.45, TABLE_TOP_M])
_WHITE, _SILVER, _DARK = (0.95, 0.95, 0.95), (0.75, 0.76, 0.8), (0.12, 0.12, 0.14)
_Z_TO_X, _Z_TO_Y = heading(0, -np.pi / 2), heading(np.pi / 2, -np.pi / 2)


def stage(looks: Json, close_up: bool) -> Stage:
    """The lamp casts shadows on the part of the table that the robot reaches. Fine ones cost a tenth more."""
    light, table = looks["light"], looks["table"]
    away = heading(math.radians(light["azimuth_deg"]), math.radians(light["elevation_deg"]))[:, 0]
    lamp = Camera.looking(_LIT_M, _LIT_M - away, 0.0)
    red, green, blue = 0.3 * np.add(light["lamp"], light["sky"]) * (0.3 + np.square(table["colour"]))
    strengths = tuple(light["lamp"]), tuple(light["sky"]), (red, green, blue)
    is_fine = close_up or any(looks[name]["pattern"] for name in ("floor", "table"))
    return Stage(lamp, *strengths, tuple(looks["background"]), TABLE_TOP_M, _SHADOW_SPACE_M, _CLIP_M, is_fine)


def patterns(looks: Json) -> list[Pattern | None]:
    """Of the floor and the table."""
    surfaces = looks["floor"], looks["table"]
    return [
        each["pattern"] and Pattern(pattern_levels(each["pattern"], each["seed"]), each["size_m"]) for each in surfaces
    ]


def scenery(looks: Json, rig: Rig, goal_m: Sequence[float] | None) -> list[Mesh]:
    """The floor, the table, and its fixtures with a ring at a goal. The background stands for the walls."""
    fixed = [convex(each.corners_m, _SILVER) for each in rig.fixtures]
    if goal_m:
        ring = turned([(GOAL_TOLERANCE_M, 0), (GOAL_TOLERANCE_M - 0.006, 0)], _WHITE)
        fixed.append(ring.moved((*goal_m, TABLE_TOP_M + _PAINT_M)))
    square_m: Any = np.moveaxis(np.indices((2, 2, 1))[..., 0], 0, -1) - (0.5, 0.5, 0)
    leg_m, wood = TABLE_TOP_M - TABLE_SIZE_M[2] - FLOOR_M, looks["table"]["colour"]
    legs = [
        box((0.1, 0.1, leg_m), wood).moved((x_m, y_m, FLOOR_M + leg_m / 2))
        for x_m in (-0.55, 0.55)
        for y_m in (-0.9, 0.9)
    ]
    return [
        sheet(square_m * ROOM_SIZE_M, (0, 0, 1), looks["floor"]["colour"]).moved((0, 0, FLOOR_M)),
        joined([box(TABLE_SIZE_M, wood).moved((0, 0, TABLE_TOP_M - TABLE_SIZE_M[2] / 2)), *legs]),
        *([joined(fixed)] if fixed else []),
    ]


def robot(looks: Json, carried: Hand) -> list[Mesh]:
    """The base in the world, each link in the frame of its joint, and the two fingers in that of the hand."""

    def rod(radius_m: float, start_m: float, end_m: float, colour: tuple[float, float, float]) -> Mesh:
        return cylinder(radius_m, start_m, end_m, colour).moved(rotation=_Z_TO_X)

    def joint(radius_m: float, half_m: float, colour: tuple[float, float, float]) -> Mesh:
        return cylinder(radius_m, -half_m, half_m, colour).moved(rotation=_Z_TO_Y)

    (base, turret, upper_arm, forearm, wrist, hand), forearm_m = looks["robot"], FOREARM_RADIUS_M
    shoulder_m = COMMAND_ORIGIN_M[2] + SHOULDER_M[1]
    foot = [(0.13, TABLE_TOP_M), (0.13, TABLE_TOP_M + 0.04), (0.075, TABLE_TOP_M + 0.07), (0.075, shoulder_m - 0.1)]
    return [
        turned(foot, base),
        joined([cylinder(0.085, -0.1, 0.06, turret), joint(0.06, 0.07, turret).moved((SHOULDER_M[0], 0, 0))]),
        joined([rod(0.045, 0, LENGTHS_M[0], upper_arm), joint(0.052, 0.055, upper_arm).moved((LENGTHS_M[0], 0, 0))]),
        rod(forearm_m, 0, LENGTHS_M[1], forearm),
        joined(
            [
                turned([(forearm_m * np.sin(a), -forearm_m * np.cos(a)) for a in np.linspace(0, np.pi, 7)], wrist),
                *(
                    (
                        box(size_m, hand) if form == "box" else rod(size_m[1] / 2, -size_m[0] / 2, size_m[0] / 2, hand)
                    ).moved(at_m)
                    for form, size_m, at_m, _ in carried.pieces[:-2]
                ),
            ]
        ),
        *(box(each.size_m, (0.5, 0.5, 0.5)).moved(each.centre_m) for each in carried.pieces[-2:]),
    ]


def rigid_object(drawn: Json, colour: Colour | None) -> Mesh:
    """About its centre of mass. A primitive keeps to its collision shape, but for small bevels."""
    if isinstance(shape := drawn["shape"], OwnShape):
        return shape.surface(colour)
    green, red, blue, water = (0.2, 0.6, 0.2), (0.8, 0.08, 0.1), (0.15, 0.3, 0.85), (0.6, 0.8, 0.95)
    if colour := drawn.get("colour") or colour:  # its name may say which
        green = red = blue = colour
        water = 0.6 + 0.4 * colour[0], 0.6 + 0.4 * colour[1], 0.6 + 0.4 * colour[2]
    parts = {
        "flashlight": [
            cylinder(0.020, 0, 0.012, _DARK),
            turned(
                [(0.020, 0.012), (0.020, 0.102), (0.024, 0.108), (0.024, 0.151), (0.029, 0.159), (0.029, 0.19)], green
            ),
            turned([(0.029, 0.19), (0.029, 0.2), (0.023, 0.2)], _DARK),
            turned([(0.023, 0.2), (0, 0.2)], (1.0, 0.97, 0.7)),
            box((0.004, 0.012, 0.02), red).moved((0.024, 0, 0.13)),
        ],
        "box": [
            box((0.05, 0.05, 0.08), blue).moved((0, 0, 0.04)),
            box((0.05, 0.05, 0.05), _WHITE).moved((0, 0, 0.105)),
        ],
        "cube": [
            box((0.1048,) * 3, _WHITE).moved((0, 0, 0.0524)),
            box((0.06, 0.06, 0.1052), colour or _DARK).moved((0, 0, 0.0524)),
        ],
        "block": [box((0.09, 0.06, 0.05), colour or (0.9, 0.78, 0.55)).moved((0, 0, 0.025))],
        "sphere": [
            turned([(0.0325 * np.sin(a), 0.0325 * (1 - np.cos(a))) for a in np.linspace(from_rad, to_rad, 5)], paint)
            for from_rad, to_rad, paint in ((0, 1.4, red), (1.4, 1.74, _WHITE), (1.74, np.pi, red))
        ],
        "can": [
            turned([(0, 0), (0.031, 0), (0.036, 0.007)], _SILVER),
            turned([(0.036, 0.007), (0.036, 0.052)], red),
            turned([(0.036, 0.052), (0.036, 0.068)], _WHITE),
            turned([(0.036, 0.068), (0.036, 0.116)], red),
            turned([(0.036, 0.116), (0.031, 0.124), (0, 0.124)], _SILVER),
            box((0.018, 0.01, 0.001), _DARK).moved((0.013, 0, 0.124)),
        ],
        "bottle": [
            turned([(0, 0), (0.034, 0), (0.034, 0.08)], water),
            turned([(0.034, 0.08), (0.034, 0.135)], _WHITE),
            turned([(0.034, 0.135), (0.034, 0.176), (0.022, 0.196), (0.012, 0.2)], water),
            cylinder(0.012, 0.2, 0.212, blue),
            box((0.002, 0.012, 0.035), blue).moved((0.034, 0, 0.107)),
        ],
    }
    mesh, factors = joined(parts[drawn["kind"]]), shape.size_m / shapes.SHAPES[drawn["kind"]].size_m
    mesh.vertices[:, :6] *= np.append(factors, 1 / factors)
    mesh.vertices[:, 3:6] /= np.linalg.norm(mesh.vertices[:, 3:6], axis=1, keepdims=True)
    return mesh.moved((0, 0, -shape.centre_m))


def beam(drawn: Json, colour: Colour | None, nodes_m: Floats) -> Mesh:
    """In the world, and grown by the contact surface's swept radius, or it would seem to float."""
    mesh, numbers, (before, after) = _beam_sides(nodes_m.shape[:3])
    points_m = nodes_m.reshape(-1, 3)
    normals = np.cross(*(points_m[after] - points_m[before]))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    grown_m = points_m.copy()
    np.add.at(grown_m, numbers, shapes.BEAM_SWEPT_RADIUS_M * normals)
    colours = np.broadcast_to(colour or colorsys.hsv_to_rgb(drawn["hue"], 1, 1), normals.shape)
    return mesh._replace(vertices=np.hstack([grown_m[numbers], normals, colours]))


@functools.cache
def _beam_sides(shape: tuple[int, ...]) -> tuple[Mesh, Any, Any]:
    """The triangles; each vertex's node; and the nodes before and after it, in its side's two directions."""
    nodes: Any = np.arange(np.prod(shape)).reshape(shape)
    faces = sides(nodes)
    padded = [np.pad(face, 1, "edge") for face in faces]
    beside = [np.array([[each[:-2, 1:-1], each[1:-1, :-2]], [each[2:, 1:-1], each[1:-1, 2:]]]) for each in padded]
    mesh = joined([sheet(np.zeros((*face.shape, 3)), (0, 0, 0), _WHITE) for face in faces])
    return mesh, np.concatenate(faces, axis=None), np.concatenate([each.reshape(2, 2, -1) for each in beside], axis=2)
