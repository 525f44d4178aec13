"""Where things are on the table, for scripts. A place is x + iy, and a height counts from the table's top."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from collect_base.quaternions import rotated
from collect_base.types import Floats, Json, Places
from scenarios.tabletop.objects.shapes import BEAM_SWEPT_RADIUS_M, TABLE_TOP_M
from scenarios.tabletop.rig import Rig
from scenarios.tabletop.robot.kinematics import CLIP_BOX_M, COMMAND_ORIGIN_M

WAYS = np.exp(2j * np.pi * np.arange(32) / 32)
# From a height to the command frame's z
TO_COMMAND_M = float(TABLE_TOP_M - COMMAND_ORIGIN_M[2])
LOWEST_M, HIGHEST_M = (CLIP_BOX_M[:, 2] - TO_COMMAND_M + (1e-3, -1e-3)).tolist()


class Survey:
    """The objects come first, and then the fixtures. Each counts as its convex hull."""

    def __init__(self, drawn: list[Json], states: Floats, rig: Rig, beam_nodes_m: Sequence[Floats] = ()) -> None:
        rigid = [outline_m(each, state) for each, state in zip(drawn, states, strict=True) if "shape" in each]
        outlines_m = [
            *rigid,
            *(each.reshape(-1, 3) for each in beam_nodes_m),
            *(each.corners_m for each in rig.fixtures),
        ]
        skins_m = np.repeat([0, BEAM_SWEPT_RADIUS_M, 0], [len(rigid), len(beam_nodes_m), len(rig.fixtures)])
        self.plans_m = [each[:, 0] + 1j * each[:, 1] for each in outlines_m]
        self.centres_m = (states[:, 0] + 1j * states[:, 1])[: len(rigid) + len(beam_nodes_m)]
        self.tops_m = np.array([each[:, 2].max() for each in outlines_m]) + skins_m - TABLE_TOP_M
        self.supports_m = np.array([supports_m(each, WAYS) for each in self.plans_m]) + skins_m[:, None]

    def gaps_m(self, places_m: Any) -> Floats:
        """In plan, from each place to each thing."""
        return ((np.asarray(places_m)[..., None, None] / WAYS).real - self.supports_m).max(axis=-1)

    def room_m(self, places_m: Any, height_m: float = 0.0, but: int | None = None) -> Floats:
        """To the nearest thing that reaches above this height."""
        counts = (self.tops_m > height_m) & (np.arange(len(self.tops_m)) != but)
        return self.gaps_m(places_m)[..., counts].min(axis=-1, initial=1.0)

    def backs_m(self, number: int) -> Floats:
        """For each of the `WAYS`, how far the object reaches behind its centre."""
        return np.roll(self.supports_m[number] - (self.centres_m[number] / WAYS).real, len(WAYS) // 2)


def outline_m(drawn: Json, state: Floats) -> Floats:
    return state[:3] + rotated(state[None, 3:7], drawn["shape"].outline_m)


def supports_m(plan_m: Places, ways: Any) -> Floats:
    return (plan_m / np.asarray(ways)[..., None]).real.max(axis=-1)


def inside_m(places_m: Any) -> Floats:
    """How far they are within the workspace."""
    (left_m, near_m, _), (right_m, far_m, _), places_m = CLIP_BOX_M[0], CLIP_BOX_M[1], np.asarray(places_m)
    return np.min([places_m.real - left_m, right_m - places_m.real, places_m.imag - near_m, far_m - places_m.imag], 0)
