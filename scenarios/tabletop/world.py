"""The tabletop, running frame by frame."""

import dataclasses
import math
from typing import Any

import numpy as np
import pyarrow as pa

from collect_base.types import Floats, Json
from drivers.joystick import FRAME_S
from scenarios.channels.sensors import JointSensors
from scenarios.health.endings import EXPLODED, JOINT_OPENED, LARGEST_JOINT_GAP_M, NON_FINITE, TUNNELLED
from scenarios.multibody.assembly import ch_quaternion, wxyz
from scenarios.tabletop import contacts as labels
from scenarios.tabletop import robot
from scenarios.tabletop.audit import FASTEST_MPS, FASTEST_RADPS
from scenarios.tabletop.cameras import STREAMS, Cameras, ego_camera
from scenarios.tabletop.columns import NUMBERS, OBJECT, batch_of
from scenarios.tabletop.contact_reader import GAP, STEPS_ROW
from scenarios.tabletop.model import Model, State
from scenarios.tabletop.shapes import FIRST_OBJECT, FRICTION, TABLE_SIZE_M, TABLE_TOP_M
from scenarios.world import End, World


@dataclasses.dataclass(frozen=True)
class Setup:
    """One episode's table. `schema` has the columns that its frames give: all from `time_s` on but the sensors'."""

    drawn: list[Json]
    task: Json
    settling_frames: int
    penalty: bool
    step_s: float
    force_limit_n: float
    cameras: Cameras | None
    sensors: JointSensors | None
    round_actions: bool
    schema: pa.Schema


class TabletopWorld(World):
    """A tick is a frame: its row has the present, and the action that leads to the next. Settling ignores actions.

    Chrono's contacts and beams hold state that cannot be saved, so a snapshot is the actions so far.
    """

    def __init__(self, setup: Setup) -> None:
        super().__init__(FRAME_S, 3, setup.round_actions)
        self.setup, self._model = setup, Model(setup.drawn, setup.penalty, setup.step_s)
        self._frictions = np.array([FRICTION] * FIRST_OBJECT + [each["friction"] for each in setup.drawn])
        self._steps = round(FRAME_S / setup.step_s)
        self.target_m, self._command_rad = robot.HOME_M, robot.joint_angles_rad(robot.HOME_M)
        self.worst = {"deepest_overlap_m": 0.0, "fastest_object_mps": 0.0, "largest_joint_gap_m": 0.0}
        # For every frame so far
        self.touched: list[bool] = []
        self._angles_rad: list[Floats] = []
        # The frames that are kept: first those in their final form, pictures and all, and then the others
        self._batches: list[pa.RecordBatch] = []
        self._waiting: list[tuple[State, Json]] = []
        self._film: Any = None
        self._first_state = self.state = self._model.state()
        self._row: Json = {"contacts": np.empty(0, labels.CONTACT)}
        self._pictures: Json = {}
        self._look(np.empty((0, STEPS_ROW)))

    @property
    def renderer(self) -> str | None:
        return self._camera_work().renderer.device if self.setup.cameras else None

    def value(self, name: str) -> Any:
        if name in STREAMS:
            if name not in self._pictures:
                self._pictures = self._camera_work().seen(self.state, self._row["contacts"])
            return self._pictures[name].copy()
        if name in NUMBERS:
            return np.array(np.concatenate([self.last_command, self._row["numbers"]])[NUMBERS.index(name)], np.float32)
        if name == "sample_index":
            return np.array(len(self._angles_rad) - 1 - self.setup.settling_frames, np.int32)
        if name not in self._row:
            first = max(len(self._angles_rad) - 2, self.setup.settling_frames)
            return np.array(self._sensed(first)[name][-1], np.float32)
        value = np.array(self._row[name], {"contact_mode": np.int32, "reward": np.float32}.get(name))
        return {part: value[part].copy() for part in value.dtype.names} if value.dtype.names else value

    def catch_up(self) -> None:
        if self._waiting:
            rows = [row | self._encoded(state, row) for state, row in self._waiting]
            self._batches.append(
                batch_of(rows, self.setup.schema).select(self.setup.schema.names).cast(self.setup.schema)
            )
            self._waiting.clear()

    def forget_rows(self) -> None:
        self._batches.clear()
        self._waiting.clear()

    def tables(self, first: int) -> tuple[pa.Table, Json]:
        """The frames that were kept before this one, and the columns from it on."""
        self.catch_up()
        table = pa.Table.from_batches(self._batches, self.setup.schema)
        before = len(table) - max(self.tick - first, 0)
        sensed = self._sensed(self.setup.settling_frames)
        chosen = slice(first - self.setup.settling_frames, max(self.tick - self.setup.settling_frames, 0))
        columns = dict(zip(table.column_names, table.slice(before).columns, strict=True))
        return table.slice(0, before), columns | {name: values[chosen] for name, values in sensed.items()}

    def close(self) -> None:
        if self._film:
            self._film.renderer.close()
            self._film = None

    def _advance(self, commands: Floats) -> None:
        for action in commands:
            contacts = self._row["contacts"]
            self._waiting.append((self.state, self._row | {"numbers": np.concatenate([action, self._row["numbers"]])}))
            self.touched.append(bool(labels.robot_on_object(contacts).any()))
            if self.tick >= self.setup.settling_frames:
                overload = labels.pressing_n(contacts) / self.setup.force_limit_n
                self.target_m = robot.moved_target_m(self.target_m, action, overload)
                self._command_rad = robot.joint_angles_rad(self.target_m)
            since = self._model.advance(self._command_rad, self._steps)
            self.tick += 1
            self._look(since)
            if self.end:
                return

    def _look(self, since: Floats) -> None:
        """Make the present frame's row, but for its action. `since` has the contacts of the steps that led here."""
        state = self._model.state()
        if reason := self._breakdown(state, since):
            self.end = End(reason, self.tick)
            return
        contacts = labels.labelled(self._model.contacts_now(), self._frictions)
        pairs = labels.pairs_of(contacts, self._row["contacts"], since, self._steps, self.setup.step_s)
        hand, objects = robot.link_poses(state.q)[-1], state.objects.astype(np.float32).view(OBJECT)[:, 0]
        poses = _pose(robot.tip_m(hand), hand[:3, :3]), _pose(*ego_camera(hand)[:2])
        task = self.setup.task
        self.state, self._pictures = state, {}
        self._angles_rad.append(state.q.astype(np.float32))
        self._row = {
            "time_s": self.time_s,
            "numbers": np.concatenate([state.q, state.qd, self._command_rad, *poses]),
            "contact_mode": labels.frame_mode(pairs),
            "reward": -math.dist(objects["position_m"][task["body"] - FIRST_OBJECT, :2], task["goal_m"]),
            "contacts": contacts,
            "pairs": pairs,
            "objects": objects,
            "beam_nodes_m": np.array(state.beam_nodes_m, np.float32).reshape(-1, 3),
        }

    def _breakdown(self, state: State, since: Floats) -> str | None:
        x_m, y_m, z_m = state.objects[:, :3].T
        speed_mps = float(np.linalg.norm(state.objects[:, 7:10], axis=1).max())
        under = (np.abs(x_m) < TABLE_SIZE_M[0] / 2) & (np.abs(y_m) < TABLE_SIZE_M[1] / 2) & (z_m > TABLE_TOP_M - 0.4)
        if not np.isfinite(state.objects.sum() + since.sum()):
            return NON_FINITE
        if (under & (z_m < TABLE_TOP_M - TABLE_SIZE_M[2])).any():
            return TUNNELLED
        if speed_mps > FASTEST_MPS or np.abs(state.objects[:, 10:]).max() > FASTEST_RADPS:
            return EXPLODED
        if not (gap_m := self._model.joint_gap_m(state.q)) <= LARGEST_JOINT_GAP_M:
            return JOINT_OPENED
        now = -float(since[:, GAP].min(initial=0)), speed_mps, gap_m
        self.worst = {key: max(worst, value) for (key, worst), value in zip(self.worst.items(), now, strict=True)}
        return None

    def _sensed(self, first: int) -> Json:
        """From this frame to the present."""
        if not (sensors := self.setup.sensors):
            return {}
        if not self._angles_rad[first:]:
            return dict.fromkeys(sensors.names(), np.zeros(0))
        columns = {f"q_{joint}": each for joint, each in enumerate(np.array(self._angles_rad[first:]).T)}
        return sensors.readers(FRAME_S).read(columns)

    def _encoded(self, state: State, row: Json) -> Json:
        return self._camera_work().encoded(state, row["contacts"]) if self.setup.cameras else {}

    def _camera_work(self) -> Any:
        """On first use, since a world whose pictures nobody wants needs no OpenGL."""
        from scenarios.tabletop.filming import Film

        assert self.setup.cameras
        self._film = self._film or Film(self.setup.cameras, self.setup.drawn, self._first_state)
        return self._film


def _pose(position_m: Floats, rotation: Floats) -> Floats:
    """Of a rotation's two quaternions, the one that changes smoothly: the robot's e0 and e2 are never both small."""
    quaternion = np.array(wxyz(ch_quaternion(rotation)))
    return np.concatenate([position_m, math.copysign(1, quaternion[0] + quaternion[2]) * quaternion])
