"""The loop of frames: record the present, choose an action, and integrate to the next frame."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from collect_base.types import Floats, Json
from drivers.joystick import FRAME_S, TabletopScenario
from scenarios.health.endings import EXPLODED, JOINT_OPENED, LARGEST_JOINT_GAP_M, NON_FINITE, TIME_LIMIT, TUNNELLED
from scenarios.multibody.assembly import ch_quaternion, wxyz
from scenarios.scene import Progress
from scenarios.tabletop import contacts as labels
from scenarios.tabletop import robot
from scenarios.tabletop.audit import FASTEST_MPS, FASTEST_RADPS
from scenarios.tabletop.cameras import STREAMS, ego_camera
from scenarios.tabletop.columns import OBJECT
from scenarios.tabletop.model import Model, State
from scenarios.tabletop.shapes import FIRST_OBJECT, FRICTION, TABLE_SIZE_M, TABLE_TOP_M
from scenarios.tabletop.steering import Steering

if TYPE_CHECKING:
    from scenarios.tabletop.scene import Tabletop


class Frames:
    """Iterating simulates, and yields every frame's row, settling included. Then `end_reason` and `notes` are final."""

    def __init__(self, scene: "Tabletop", scenario: TabletopScenario, drawn: list[Json], progress: Progress) -> None:
        self._scenario, self._drawn, self._progress = scenario, drawn, progress
        self._model = Model(drawn, scene.contact == "penalty", scene.simulation.step_size_s)
        self._cameras, self._force_limit_n = scene.cameras, scene.force_limit_n or math.inf
        self.end_reason = TIME_LIMIT
        self.notes: Json = {
            "robot_contact_frames": 0,
            "deepest_overlap_m": 0.0,
            "fastest_object_mps": 0.0,
            "largest_joint_gap_m": 0.0,
            "renderer": None,
        }

    def __iter__(self) -> Iterator[dict[str, Any]]:
        if self._cameras is None:
            yield from (row for _, row in self._physics())
            return
        from scenarios.tabletop.filming import Film

        film = Film(self._cameras, self._drawn, self._model.state())
        try:
            self.notes["renderer"] = film.renderer.device
            for state, row in self._physics():
                yield row | dict(zip(STREAMS, film.pictures(state, row["contacts"]), strict=True))
        finally:
            film.renderer.close()

    def _physics(self) -> Iterator[tuple[State, dict[str, Any]]]:
        scenario, model, steering = self._scenario, self._model, Steering(self._scenario)
        frictions = np.array([FRICTION] * FIRST_OBJECT + [each["friction"] for each in self._drawn])
        target_m, command_rad, steps = robot.HOME_M, robot.joint_angles_rad(robot.HOME_M), round(FRAME_S / model.step_s)
        contacts, since = np.empty(0, labels.CONTACT), np.empty((0, 16))
        for number in range(scenario.settling_frames + scenario.frames):
            self._progress(number * FRAME_S)
            state = model.state()
            if not self._sound(state, since):
                return
            earlier, contacts = contacts, labels.labelled(model.contacts_now(), frictions)
            pairs = labels.pairs_of(contacts, earlier, since, steps, model.step_s)
            action = steering.action(number, target_m, state.objects[:, :3])
            hand = robot.link_poses(state.q)[-1]
            poses = _pose(robot.tip_m(hand), hand[:3, :3]), _pose(*ego_camera(hand)[:2])
            row = {
                "time_s": round(number * FRAME_S, 10),
                "numbers": np.concatenate([action, state.q, state.qd, command_rad, *poses]),
                "contact_mode": labels.frame_mode(pairs),
                "contacts": contacts,
                "pairs": pairs,
                "objects": state.objects.astype(np.float32).view(OBJECT)[:, 0],
                "beam_nodes_m": np.array(state.beam_nodes_m, np.float32).reshape(-1, 3),
            }
            yield state, row
            if number >= scenario.settling_frames:
                self.notes["robot_contact_frames"] += int(labels.robot_on_object(contacts).any())
                target_m = robot.moved_target_m(target_m, action, labels.pressing_n(contacts) / self._force_limit_n)
                command_rad = robot.joint_angles_rad(target_m)
            since = model.advance(command_rad, steps)

    def _sound(self, state: State, since: Floats) -> bool:
        x_m, y_m, z_m = state.objects[:, :3].T
        speed_mps = np.linalg.norm(state.objects[:, 7:10], axis=1).max()
        under = (np.abs(x_m) < TABLE_SIZE_M[0] / 2) & (np.abs(y_m) < TABLE_SIZE_M[1] / 2) & (z_m > TABLE_TOP_M - 0.4)
        if not np.isfinite(state.objects.sum() + since.sum()):
            self.end_reason = NON_FINITE
        elif (under & (z_m < TABLE_TOP_M - TABLE_SIZE_M[2])).any():
            self.end_reason = TUNNELLED
        elif speed_mps > FASTEST_MPS or np.abs(state.objects[:, 10:]).max() > FASTEST_RADPS:
            self.end_reason = EXPLODED
        elif not (gap_m := self._model.joint_gap_m(state.q)) <= LARGEST_JOINT_GAP_M:
            self.end_reason = JOINT_OPENED
        else:
            self.notes["largest_joint_gap_m"] = max(self.notes["largest_joint_gap_m"], gap_m)
            self.notes["deepest_overlap_m"] = max(self.notes["deepest_overlap_m"], -float(since[:, 2].min(initial=0)))
            self.notes["fastest_object_mps"] = max(self.notes["fastest_object_mps"], float(speed_mps))
        return self.end_reason == TIME_LIMIT


def _pose(position_m: Floats, rotation: Floats) -> Floats:
    """Of a rotation's two quaternions, the one that changes smoothly: the robot's e0 and e2 are never both small."""
    quaternion = np.array(wxyz(ch_quaternion(rotation)))
    return np.concatenate([position_m, math.copysign(1, quaternion[0] + quaternion[2]) * quaternion])
