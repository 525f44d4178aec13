"""The tabletop, running frame by frame."""

import copy
import dataclasses
import math
from typing import Any

import numpy as np
import pyarrow as pa

from collect_base.rotations import heading
from collect_base.types import Floats, Json
from drivers.joystick import FRAME_S
from scenarios.channels.channel import Channel
from scenarios.health.endings import (
    ENERGY_GAIN,
    EXPLODED,
    LARGEST_GAIN_JPKG,
    NON_FINITE,
    TUNNELLED,
)
from scenarios.tabletop import contacts as labels
from scenarios.tabletop.audit import FASTEST_MPS, FASTEST_RADPS
from scenarios.tabletop.columns import OBJECT, action_columns, batch_of, number_columns
from scenarios.tabletop.filming.cameras import EGO, EGO_PITCH_RAD
from scenarios.tabletop.filming.looks import Filming, plain_filming
from scenarios.tabletop.model import Model, State
from scenarios.tabletop.objects.energy import Inertias
from scenarios.tabletop.objects.shapes import FIRST_OBJECT, TABLE_SIZE_M, TABLE_TOP_M
from scenarios.tabletop.rig import Rig
from scenarios.tabletop.robot import kinematics as robot
from scenarios.tabletop.robot.servo import FINGERS, YAW
from scenarios.world import End, World

_DEEPEST_OVERLAP_M = 0.015
_WORST = "deepest_overlap_m", "fastest_object_mps", "largest_energy_gain_jpkg"


@dataclasses.dataclass(frozen=True)
class Setup:
    """One episode's table. `schema` has the columns that its frames give: all from `time_s` on but the sensors'."""

    drawn: list[Json]
    task: Json
    settling_frames: int
    states: Floats
    step_s: float
    rig: Rig
    filming: Filming | None
    encoders: Channel[object] | None
    schema: pa.Schema


class TabletopWorld(World):
    """A tick is a frame: its row has the present, and the action that leads to the next. Settling ignores actions."""

    SAVES_STATE = True
    # All that changes beside the model. A frame replaces these, or adds to a list.
    _REMEMBERED = (
        *("tick", "end", "last_command", "target_m", "state", "worst", "touched", "touching", "_quiet_frames"),
        *("_applied", "limits", "_angles_rad", "_batches", "_waiting", "_row", "_pictures", "_budget_j", "has_lifted"),
    )

    def __init__(self, setup: Setup) -> None:
        super().__init__(FRAME_S, actions := len(action_columns(setup.rig.hand.is_gripper)))
        self._numbers = number_columns(setup.rig.hand.is_gripper)
        self.setup, self._steps = setup, round(FRAME_S / setup.step_s)
        self._model = Model(setup.drawn, setup.states, setup.step_s, setup.rig)
        self._inertias, self._budget_j = Inertias.of(setup.drawn), math.inf
        self.target_m, self._applied, self.limits = robot.HOME_M, np.zeros(actions), 0
        # The objects that the robot has loaded in the last frame, and for how many frames before it loaded none
        self.touching, self._quiet_frames = list[int](), labels.QUIET_FRAMES
        # Whether the robot has had the task's object off the table
        self.has_lifted = False
        self.worst = dict.fromkeys(_WORST, 0.0)
        # For every frame so far
        self.touched: list[bool] = []
        self._angles_rad: list[Floats] = []
        # The frames that are kept: first those in their final form, pictures and all, and then the others
        self._batches: list[pa.RecordBatch] = []
        self._waiting: list[tuple[State, Json, State | None]] = []
        self._film: Any = None
        self._first_state = self.state = self._model.state()
        self._row: Json = {"pairs": np.empty(0, labels.PAIR)}
        self._pictures: Json = {}
        self._filmed = setup.filming.cameras.shapes(setup.filming.channels) if setup.filming else {}
        self._look()

    @property
    def renderer(self) -> str | None:
        return self._camera_work().room.renderer.device if self.setup.filming else None

    def picture(self) -> Any:
        return self._camera_work().seen(self.state, self._row["contacts"])["side_1"]

    def value(self, name: str) -> Any:
        if name in self._filmed:
            if name not in self._pictures:
                self._pictures = self._camera_work().seen(self.state, self._row["contacts"])
            return self._pictures[name].copy()
        if name in self._numbers:
            return np.array(self._acted(self._row, self.last_command)["numbers"][self._numbers.index(name)], np.float32)
        if name == "action_limits":
            return np.array(self.limits, np.int32)
        if name == "sample_index":
            return np.array(len(self._angles_rad) - 1 - self.setup.settling_frames, np.int32)
        if name not in self._row:
            first = max(len(self._angles_rad) - 2, self.setup.settling_frames)
            return np.array(self._sensed(first)[name][-1], np.float32)
        value = np.array(
            self._row[name], {"contact_mode": np.int32, "contact_onset": np.int32, "reward": np.float32}.get(name)
        )
        return {part: value[part].copy() for part in value.dtype.names} if value.dtype.names else value

    def catch_up(self) -> None:
        if self._waiting:
            rows = [row | self._encoded(state, row, following) for state, row, following in self._waiting]
            self._batches.append(
                batch_of(rows, self._numbers, self.setup.schema).select(self.setup.schema.names).cast(self.setup.schema)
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

    def snapshot(self) -> object:
        return self._model.save(), {name: copy.copy(getattr(self, name)) for name in self._REMEMBERED}

    def restore(self, saved: Any) -> bool:
        self._model.restore(saved[0])
        vars(self).update({name: copy.copy(value) for name, value in saved[1].items()})
        return True

    def close(self) -> None:
        if self._film:
            self._film.room.close()
            self._film = None

    def _advance(self, commands: Floats) -> None:
        for action in commands:
            state, row = self.state, self._row
            self.touched.append(bool(labels.robot_on_object(row["contacts"]).any()))
            self._move(action if self.tick >= self.setup.settling_frames else None)
            self.tick += 1
            self._look()
            self._waiting.append((state, self._acted(row, action), None if self.end else self.state))
            if self.end:
                return

    def _move(self, action: Floats | None) -> None:
        before_m, before = self.target_m, self.state.posture
        wanted = np.zeros(len(self.last_command)) if action is None else action
        target_m, clipped = robot.moved_target_m(before_m, wanted[:3])
        turn, grip = wanted[3:] if before.is_gripper else (0.0, 0.0)
        turn_rad = robot.STEP_PER_ACTION_RAD * turn
        allowed_rad = min(max(turn_rad, -robot.MOST_YAW_RAD - before.yaw_rad), robot.MOST_YAW_RAD - before.yaw_rad)
        self._model.advance(target_m, self._steps, allowed_rad, (1 - grip) * robot.WIDEST_OPENING_M)
        servo = self._model.servo
        self.target_m = servo.tip_m.copy()
        self.limits = robot.WORKSPACE * (clipped or bool(allowed_rad != turn_rad)) + robot.FORCE_LIMIT * bool(
            servo.yielded
        )
        untouched = self.target_m == before_m + robot.STEP_PER_ACTION_M * wanted[:3]
        self._applied = np.where(untouched, wanted[:3], (self.target_m - before_m) / robot.STEP_PER_ACTION_M)
        if before.is_gripper:
            turned = (servo.places[YAW] - before.yaw_rad) / robot.STEP_PER_ACTION_RAD if self.limits else turn
            self._applied = np.append(self._applied, [turned, 1 - 2 * servo.places[FINGERS] / robot.WIDEST_OPENING_M])

    def _acted(self, row: Json, action: Floats) -> Json:
        """The row with the action that was last taken."""
        return row | {"numbers": np.concatenate([action, row["numbers"], self._applied]), "action_limits": self.limits}

    def _look(self) -> None:
        """Make the present frame's row, but for its action."""
        model, state = self._model, self._model.state()
        if reason := self._breakdown(state):
            self.end = End(reason, self.tick)
            return
        contacts = labels.labelled(model.points, np.asarray(model.contacts.solids)["part"])
        sums = np.asarray(model.contacts.pairs)
        pairs = labels.pairs_of(contacts, self._row["pairs"], sums, self._steps, self.setup.step_s)
        objects, task = state.objects.astype(np.float32).view(OBJECT)[:, 0], self.setup.task
        self.state, self._pictures, self.touching = state, {}, labels.touched_objects(pairs)
        if task["body"] - FIRST_OBJECT in self.touching:
            self.has_lifted |= not labels.is_on_table(pairs, task["body"])
        is_onset = bool(self.touching) and self._quiet_frames >= labels.QUIET_FRAMES
        self._quiet_frames = 0 if self.touching else self._quiet_frames + 1
        self._angles_rad.append(state.posture.q.astype(np.float32))
        self._row = {
            "time_s": self.time_s,
            "numbers": self._robots_numbers(state),
            "contact_mode": labels.frame_mode(pairs),
            "contact_onset": int(is_onset),
            "reward": -math.dist(objects["position_m"][task["body"] - FIRST_OBJECT, :2], task["goal_m"]),
            "contacts": contacts,
            "pairs": pairs,
            "objects": objects,
            "beam_nodes_m": np.array(state.beam_nodes_m, np.float32).reshape(-1, 3),
        }

    def _robots_numbers(self, state: State) -> Floats:
        posture, servo = state.posture, self._model.servo
        heading_rad, pitch_rad = posture.hand_angles_rad
        tip_m = self.target_m + robot.COMMAND_ORIGIN_M
        tip = *tip_m, *robot.attitude(heading_rad, pitch_rad)
        ego_m = tip_m + heading(posture.q[0], pitch_rad) @ EGO.camera.position_m
        ego = *ego_m, *robot.attitude(posture.q[0], pitch_rad + EGO_PITCH_RAD)
        grip = posture.yaw_rad, servo.rates[YAW], posture.opening_m, servo.squeeze_sum_n / self._steps
        wrench = servo.wrench_sum / self._steps
        return np.concatenate([posture.q, state.qd, posture.q, tip, ego, wrench, grip * posture.is_gripper])

    def _breakdown(self, state: State) -> str | None:
        x_m, y_m, z_m = state.objects[:, :3].T
        speed_mps = float(np.linalg.norm(state.objects[:, 7:10], axis=1).max())
        under = (np.abs(x_m) < TABLE_SIZE_M[0] / 2) & (np.abs(y_m) < TABLE_SIZE_M[1] / 2)
        if not np.isfinite(state.objects.sum() + state.posture.q.sum()):
            return NON_FINITE
        in_table = under & (z_m < TABLE_TOP_M) & (z_m > TABLE_TOP_M - TABLE_SIZE_M[2])
        overlap_m = -float(self._model.points["gap_m"].min(initial=0))
        if in_table.any() or overlap_m > _DEEPEST_OVERLAP_M:
            return TUNNELLED
        if speed_mps > FASTEST_MPS or np.abs(state.objects[:, 10:]).max() > FASTEST_RADPS:
            return EXPLODED
        if not (gain_jpkg := self._energy_gain_jpkg(state)) <= LARGEST_GAIN_JPKG:
            return ENERGY_GAIN
        now = overlap_m, speed_mps, gain_jpkg
        self.worst = {key: max(worst, value) for (key, worst), value in zip(self.worst.items(), now, strict=True)}
        return None

    def _energy_gain_jpkg(self, state: State) -> float:
        """Beyond the robot's work. What goes missing is lost, unless a beam or a squeezed object may hold it."""
        servo = self._model.servo
        energy_j, budget_j = self._inertias.energies_j(state.objects).sum(), self._budget_j + servo.work_j
        presses = servo.force_n.any() or servo.efforts.any()
        stores = math.isfinite(budget_j) and (state.beam_nodes_m or presses)
        self._budget_j = budget_j if stores else min(budget_j, energy_j)
        return float((energy_j - budget_j) / self._inertias.masses_kg.sum())

    def _sensed(self, first: int) -> Json:
        """From this frame to the present."""
        if not (encoders := self.setup.encoders):
            return {}
        if not self._angles_rad[first:]:
            return {field.name: np.zeros(0) for field in encoders.fields()}
        columns = {f"q_{joint}": each for joint, each in enumerate(np.array(self._angles_rad[first:]).T)}
        return encoders.reader("").read(columns, self)

    def _encoded(self, state: State, row: Json, following: State | None) -> Json:
        return self._camera_work().encoded(state, row["contacts"], following) if self.setup.filming else {}

    def _camera_work(self) -> Any:
        """On first use, since a world whose pictures nobody wants needs no OpenGL."""
        from scenarios.tabletop.filming.film import Film

        setup, marked_m = self.setup, self.setup.task["goal_m"] if "sentence" in self.setup.task else None
        self._film = self._film or Film(
            setup.filming or plain_filming(), setup.drawn, self._first_state, setup.rig, marked_m
        )
        return self._film
