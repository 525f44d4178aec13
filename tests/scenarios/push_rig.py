"""MIT's planar pushes: a round rod moves a flat steel shape by 50 mm, at 10 mm/s."""

import csv
import math
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import trimesh

from collect_base.quaternions import quaternion_of, rotated
from scenarios.tabletop.model import Model
from scenarios.tabletop.objects.layout import Variation, draw_objects
from scenarios.tabletop.objects.placed import Placed
from scenarios.tabletop.objects.shapes import TABLE_TOP_M
from scenarios.tabletop.rig import PairFriction, Rig
from scenarios.tabletop.robot.hands import Hand, Piece
from scenarios.tabletop.robot.kinematics import CLIP_BOX_M, HOME_M
from tests.support import REFERENCE

# Of the tip and of the table
IDENTIFIED_FRICTIONS = 0.15, 0.3
# The source does not give the thickness. This is that of steel with these masses.
_THICKNESS_M, _ROD_M, _SPEED_MPS = 0.013, 0.0095, 0.01
_CORNERS_MM = {
    "rect1": [(x, y) for x in (-45, 45) for y in (-45, 45)],
    "rect3": [(x, y) for x in (-67.505, 67.505) for y in (-44.97, 44.97)],
    "tri1": [(45, 45), (-80.9, 45), (45, -80.87)],
}
_MASSES_KG = {"rect1": 0.8374, "rect3": 1.2508, "tri1": 0.8028}
# Upright, as a gripper is, and long enough to reach down from the robot's home
_DROP_M = HOME_M[2] - CLIP_BOX_M[0, 2] + 0.008
_ROD = Hand((Piece("cylinder", (0.05, _ROD_M, _ROD_M), (0.175 + _DROP_M, 0, 0)),), 0.005, grip_n=1.0)


def pushes():
    with (REFERENCE / "measured/mit_pushes.csv").open() as file:
        return [
            {key: value if key in ("surface", "shape") else float(value) for key, value in row.items()}
            for row in csv.DictReader(file)
        ]


@cache
def _drawn(shape, table_friction):
    corners_m = [(x / 1000, y / 1000, z_m) for x, y in _CORNERS_MM[shape] for z_m in (0, _THICKNESS_M)]
    plain = Variation(friction_spread=0.0, mass_spread=0.0, static_excess=0.0)
    with tempfile.TemporaryDirectory() as folder:
        trimesh.convex.convex_hull(corners_m).export(file := Path(folder, "shape.stl"))
        return draw_objects(
            [Placed(None, 0.4, 0.9, str(file), _MASSES_KG[shape], friction=table_friction)], plain, None, 0
        )


def errors_of(push, tip_friction, table_friction):
    """Of the last pose: millimetres and degrees."""
    [drawn] = _drawn(push["shape"], table_friction)
    start_m, end_m = (np.array([push[f"tip_x{k}_mm"], push[f"tip_y{k}_mm"], 0]) / 1000 for k in "01")
    origin_m = np.append(HOME_M[:2], TABLE_TOP_M) - start_m
    to_body = drawn["shape"].file_to_body
    to_file = np.linalg.inv(to_body)
    state = np.concatenate([origin_m + to_file[:3, 3], quaternion_of(to_file[:3, :3]), np.zeros(6)])
    model = Model(
        [drawn], state[None], 1e-3, Rig(_ROD, math.inf, pairs=[PairFriction(("gripper", "mesh"), tip_friction)])
    )
    model.advance(HOME_M + end_m - start_m, round(math.dist(start_m, end_m) / _SPEED_MPS / 1e-3))
    [state] = model.state().objects
    place_m, ahead = rotated(state[None, 3:7], np.array([to_body[:3, 3], to_body[:3, 0]]))
    moved_mm, turn_rad = 1000 * (state[:3] + place_m - origin_m)[:2], math.atan2(ahead[1], ahead[0])
    return math.dist(moved_mm, (push["x1_mm"], push["y1_mm"])), abs(
        math.degrees(math.remainder(turn_rad - push["turn_rad"], math.tau))
    )
