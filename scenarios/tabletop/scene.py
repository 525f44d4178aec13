"""The tabletop scene: its settings, and an episode's columns and notes."""

import io
import math
import random
from collections.abc import Iterable
from itertools import batched, islice
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pyarrow as pa
from pydantic import Field, StrictBool
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Positive
from collect_base.types import Columns, Floats, Json
from collect_base.versions import only_version
from drivers.joystick import FRAME_S, TabletopScenario
from scenarios.channels.sensors import JointSensors
from scenarios.health.audit import Impossible, Rows
from scenarios.health.endings import check_start
from scenarios.multibody.installation import pychrono_folder
from scenarios.scene import Episode, Progress, Scene, Simulation, check_step
from scenarios.tabletop.audit import audit_tabletop, is_still
from scenarios.tabletop.cameras import Cameras
from scenarios.tabletop.columns import batch_of, tabletop_schema
from scenarios.tabletop.layout import Beams, Placed, Variation, draw_objects
from scenarios.tabletop.shapes import FIRST_OBJECT, FRICTION
from terrain import Ground

SETTLING_FILE = "settling.arrow"  # not Parquet, which a search for the episodes' files would find
_MODEL_VERSION = 1
_BATCH_ROWS = 50
_MOST_PIXELS = 15_000 * 256**2


@dataclass(frozen=True, config=CHECKED)
class Tabletop(Scene):
    name: Annotated[str, Field(pattern=r"^\w+$")]
    objects: Annotated[list[Placed], Field(min_length=1, max_length=40)]
    simulation: Simulation
    cameras: Cameras | None = Cameras()
    beams: Beams | None = None
    variation: Variation = Variation()
    contact: Literal["penalty", "constraint"] = "penalty"
    force_limit_n: Positive | None = 20.0
    reward: StrictBool = False
    sensors: JointSensors | None = None
    model_version: Annotated[int, only_version(_MODEL_VERSION)] = _MODEL_VERSION
    MODEL: ClassVar[str] = "tabletop"
    index_keys: ClassVar[tuple[str, ...]] = ("episode_id", "scenario_family", "split", "rows", "duration_s", "warmup_s")
    fixed_keys: ClassVar[tuple[str, ...]] = (*Scene.fixed_keys, "name", "objects", "cameras", "reward")

    def __post_init__(self) -> None:
        check_step(self.simulation.step_size_s, 5e-4 if self.beams else 1e-3)
        if {self.simulation.record_step_s, self.simulation.driver_sample_step_s} != {FRAME_S}:
            raise ValueError(
                f"a row is one frame; leave simulation.record_step_s and simulation.driver_sample_step_s at {FRAME_S}"
            )
        if self.beams and self.contact != "penalty":
            raise ValueError("beams need penalty contact; leave contact out")
        draw_objects(self.objects, self.variation, self.beams, seed=0)

    def schema(self) -> pa.Schema:
        return tabletop_schema(
            self.beams is not None, self.cameras is not None, self.reward, list(self._sensed(np.zeros((0, 4))))
        )

    def checked_scenario(self, scenario: Json) -> Json:
        checked = TabletopScenario.model_validate(scenario)
        if self.cameras and checked.frames > (most := _MOST_PIXELS // self.cameras.size_px**2):
            raise ValueError(
                f"{checked.frames} frames of {self.cameras.size_px} pixels would not fit in memory; use {most} or fewer"
            )
        return checked.model_dump(mode="json", exclude_none=True)

    def planned_rows(self, scenario: Json) -> int:
        return scenario["frames"]

    def row_bytes(self) -> float:
        """Measured on the four published scenes."""
        picture_bytes = {"png": 0.85, "jpeg": 0.8}[self.cameras.format] * self.cameras.size_px**2 if self.cameras else 0
        return picture_bytes + 400 * (len(self.objects) + 8 * bool(self.beams))

    def check_installation(self) -> None:
        pychrono_folder()
        if self.cameras:
            from scenarios.channels.rendering.renderer import context

            context()

    def simulate(self, scenario: Json, progress: Progress) -> Episode:
        from scenarios.tabletop.episode import Frames

        checked = TabletopScenario.model_validate(scenario)
        drawn, task = draw_objects(self.objects, self.variation, self.beams, checked.seed), self._task(checked.seed)
        frames = Frames(self, checked, drawn, progress)
        rows = (row | {"reward": _reward(task, row)} for row in frames)
        settling, table = self._table(islice(rows, checked.settling_frames)), self._table(rows)
        check_start(frames.end_reason, len(table), "change the objects or the beams")

        fixed = [{"kind": kind, "friction": FRICTION} for kind in ("table", "forearm", "gripper")]
        notes = {
            "duration_s": round(FRAME_S * (checked.settling_frames + checked.frames), 10),
            "warmup_s": round(FRAME_S * checked.settling_frames, 10),
            "scene": self.name,
            "engine": "core",
            "contact": self.contact,
            "bodies": [{"id": number, **body} for number, body in enumerate(fixed + drawn)],
            **({"task": task} if self.reward else {}),
        }
        with pa.ipc.new_file(
            file := io.BytesIO(), settling.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")
        ) as writer:
            writer.write_table(settling)
        columns = dict(zip(table.column_names, table.columns, strict=True))
        columns |= self._sensed(np.column_stack([table[f"q_{joint}"].to_numpy() for joint in range(4)]))
        simulated_s = FRAME_S * (len(settling) + len(table))
        return Episode(
            columns, frames.end_reason, round(simulated_s, 10), notes | frames.notes, {SETTLING_FILE: file.getvalue()}
        )

    @classmethod
    def standstill_rows(cls, table: pa.Table) -> int:
        return int(is_still(table).sum())

    @classmethod
    def _impossible_rows(cls, rows: Rows, ground: Ground | None) -> Iterable[Impossible]:
        return audit_tabletop(rows)

    def _table(self, rows: Iterable[dict[str, Any]]) -> pa.Table:
        """Batch by batch, so that the pictures are in memory only once."""
        schema = self.schema()
        fields = list(schema)[schema.names.index("time_s") :]
        own = pa.schema([field for field in fields if not field.name.startswith("encoder_")], schema.metadata)
        return pa.Table.from_batches(
            (batch_of(batch, own).select(own.names).cast(own) for batch in batched(rows, _BATCH_ROWS)), own
        )

    def _sensed(self, q: Floats) -> Columns:
        return self.sensors.read(q, FRAME_S) if self.sensors else {}

    def _task(self, seed: int) -> Json:
        """Push one of the rigid objects to a point that the robot reaches."""
        rng = random.Random(f"{seed} task")
        return {
            "body": FIRST_OBJECT + rng.randrange(len(self.objects)),
            "goal_m": [rng.uniform(-0.3, 0.3), rng.uniform(0.55, 0.85)],
        }


def _reward(task: Json, row: dict[str, Any]) -> float:
    return -math.dist(row["objects"]["position_m"][task["body"] - FIRST_OBJECT, :2], task["goal_m"])
