"""The objects' states at time 0."""

import math
from collections.abc import Sequence

import numpy as np

from collect_base.quaternions import about_z, quaternion_of
from collect_base.rotations import heading
from collect_base.types import Floats, Json
from drivers.joystick import ObjectState
from scenarios.tabletop.audit import FASTEST_RADPS
from scenarios.tabletop.objects.shapes import FIRST_OBJECT, FLOOR, FLOOR_M, ROOM_SIZE_M, TABLE_TOP_M
from scenarios.tabletop.rig import Rig

# As a measured or a recorded state may. A beam starts unbent, and so overlaps by its sag.
_DEEPEST_OVERLAP_M, _DEEPEST_WITH_BEAMS_M = 0.002, 0.01
# It must still be below the limit of a breakdown when it reaches the floor.
_FASTEST_MPS = 10.0
_OTHERS = "the floor or a wall", "the table", "the robot's forearm", "the robot's hand"


def start_states(drawn: list[Json], start: Sequence[ObjectState] | None) -> Floats:
    """Rows as in the `objects` column. Objects beyond those of `start` stand where they were drawn."""
    states = np.zeros((len(drawn), 13))
    for state, each in zip(states, drawn, strict=True):
        rigid = each["kind"] != "beam"
        state[:3] = [*each["position_m"], TABLE_TOP_M + each["shape"].centre_m] if rigid else each["position_m"]
        state[3:9] = *about_z(each["yaw_rad"]), *each.get("velocity_mps", (0, 0))
        if each["kind"] == "mesh":
            state[3:7] = quaternion_of(heading(each["yaw_rad"]) @ each["shape"].standing)
    for state, given in zip(states, start or (), strict=False):
        quaternion = np.divide(given.quaternion, math.hypot(*given.quaternion))
        state[:] = *given.position_m, *quaternion, *given.velocity_mps, *given.angular_velocity_radps
    return states


def check_object_states(drawn: list[Json], start: Sequence[ObjectState], rig: Rig) -> None:
    from scenarios.tabletop.bodies import deepest_overlap  # it loads numba

    counts = sorted({len(drawn), sum(each["kind"] != "beam" for each in drawn)})
    if len(start) not in counts:
        raise ValueError(
            f"start has {len(start)} entries; give one for each of the {' or '.join(map(str, counts))} objects"
        )
    for number, state in enumerate(start):
        if (
            np.abs(np.subtract(state.position_m, (0, 0, FLOOR_M + ROOM_SIZE_M[2] / 2))) > np.divide(ROOM_SIZE_M, 2)
        ).any():
            raise ValueError(f"start.{number}.position_m is outside the room; the table's top is at z={TABLE_TOP_M}")
        if math.hypot(*state.velocity_mps) > _FASTEST_MPS or math.hypot(*state.angular_velocity_radps) > FASTEST_RADPS:
            raise ValueError(
                f"start.{number} is too fast; keep it within {_FASTEST_MPS:g} m/s and {FASTEST_RADPS:g} rad/s"
            )
    depth_m, first, second = deepest_overlap(drawn, start_states(drawn, start), rig)
    if depth_m > (_DEEPEST_WITH_BEAMS_M if len(start) > counts[0] else _DEEPEST_OVERLAP_M):
        other = _OTHERS[first - FLOOR] if first < FIRST_OBJECT else f"object {first - FIRST_OBJECT}"
        raise ValueError(
            f"start puts object {second - FIRST_OBJECT} {1000 * depth_m:.0f} mm inside {other}; move it (position_m is "
            f"the centre of mass, and the table's top is at z={TABLE_TOP_M})"
        )
