"""The tabletop scene: its settings, and an episode's columns and notes."""

import io
import math
import random
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, get_args

import numpy as np
import pyarrow as pa
from pydantic import AfterValidator, Field, StrictBool
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Positive
from collect_base.types import Json
from collect_base.versions import only_version
from drivers.joystick import FRAME_S, TabletopPolicyScenario, TabletopScenario
from scenarios.channels.sensors import JointSensors
from scenarios.health.audit import Impossible, Known, Rows
from scenarios.health.endings import check_start
from scenarios.multibody.backends import Core, best_for_chrono
from scenarios.multibody.installation import pychrono_folder
from scenarios.rollout import Action, Pilot, Playback
from scenarios.scene import Episode, Progress, Scene, Simulation, check_step
from scenarios.stepped import SteppedScene
from scenarios.tabletop.audit import audit_tabletop, is_still
from scenarios.tabletop.columns import tabletop_schema
from scenarios.tabletop.filming.cameras import Cameras, Channel
from scenarios.tabletop.filming.looks import Filming, Looks, draw_looks
from scenarios.tabletop.objects.layout import Beams, Placed, Variation, described, draw_objects
from scenarios.tabletop.objects.own_shapes import OwnShape
from scenarios.tabletop.objects.shapes import BEAM_PLACES, FIRST_OBJECT, FRICTION, STATIC_FRICTION
from scenarios.tabletop.robot.steering import Steering
from scenarios.tabletop.start import check_object_states, start_states

if TYPE_CHECKING:  # it loads PyChrono
    from scenarios.tabletop.world import TabletopWorld

SETTLING_FILE = "settling.arrow"  # not Parquet, which a search for the episodes' files would find
_MODEL_VERSION = 2
# Of `contact=constraint`, against `penalty`
_RIGID_STIFFNESS = 30.0
_DEFECTS = {
    1: "version 1 of the tabletop model has untrue contact (rolling objects speed up by themselves, sticking contacts "
    "slip, the robot sinks into objects and exceeds its force limit, and the modes flicker); collect it anew"
}
_MOST_PIXELS, _MOST_BYTES = 15_000 * 4 * 256**2, 1.5e9


def _in_order(chosen: tuple[Channel, ...]) -> tuple[Channel, ...]:
    return tuple(channel for channel in get_args(Channel) if channel in chosen)


@dataclass(frozen=True, config=CHECKED)
class Tabletop(SteppedScene["TabletopWorld"]):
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
    channels: Annotated[tuple[Channel, ...], AfterValidator(_in_order)] = ()
    looks: Looks | None = None
    MODEL: ClassVar[str] = "tabletop"
    KIND = "tabletop"
    action = Action(tuple(f"action_{axis}" for axis in range(3)), np.full(3, -3.0), np.full(3, 3.0))
    observed = (
        *(f"{name}_{joint}" for name in ("q", "qd") for joint in range(4)),
        *("tip_x_m", "tip_y_m", "tip_z_m", "objects"),
    )
    index_keys: ClassVar[tuple[str, ...]] = ("episode_id", "scenario_family", "split", "rows", "duration_s", "warmup_s")
    fixed_keys: ClassVar[tuple[str, ...]] = (
        *Scene.fixed_keys,
        "name",
        "objects",
        "cameras",
        "reward",
        "channels",
    )

    def __post_init__(self) -> None:
        check_step(self.simulation.step_size_s, 1e-3)
        if {self.simulation.record_step_s, self.simulation.driver_sample_step_s} != {FRAME_S}:
            raise ValueError(
                f"a row is one frame; leave simulation.record_step_s and simulation.driver_sample_step_s at {FRAME_S}"
            )
        if self.beams and self.contact != "penalty":
            raise ValueError("beams need penalty contact; leave contact out")
        if self.channels and not self.cameras:
            raise ValueError(f"the {self.channels[0]} channel needs cameras; leave cameras=none out")
        self.schema()
        self.variation.check_bounce(self.simulation.step_size_s)
        draw_objects(self.objects, self.variation, self.beams, seed=0)

    @property
    def tick_s(self) -> float:
        return FRAME_S

    def schema(self) -> pa.Schema:
        sensed = [each.name for each in self.sensors.channel(FRAME_S).fields()] if self.sensors else []
        return tabletop_schema(self.beams is not None, self._pictures, self.reward, sensed)

    def folder_words(self) -> tuple[str, ...]:
        return self.channels

    def shapes(self) -> Mapping[str, tuple[int, ...]]:
        beams = len(BEAM_PLACES) if self.beams else 0
        nodes = beams * math.prod(cells + 1 for cells in self.beams.cells) if self.beams else 0
        lists = {"objects": (len(self.objects) + beams,), "beam_nodes_m": (nodes,)}
        return {**lists, **self._pictures}

    def observable(self, names: Iterable[str]) -> list[str]:
        for name in (names := super().observable(names)):
            if name.endswith("_flow"):
                raise ValueError(f"{name} leads to the next frame, and so cannot be observed; it is in the rows")
        return names

    def assets(self) -> dict[str, Callable[[], bytes]]:
        shapes = (each.shape for each in self.objects)
        return {shape.asset: shape.as_bytes for shape in shapes if isinstance(shape, OwnShape)}

    def pinned(self) -> Json:
        return {"objects": [each.recorded() for each in self.objects]}

    def ticks(self, scenario: Json) -> range:
        checked = _parsed(scenario)
        return range(checked.settling_frames, checked.settling_frames + checked.frames)

    def start(self, scenario: Json, progress: Progress) -> "TabletopWorld":
        from scenarios.tabletop.world import Setup, TabletopWorld

        checked, schema = _parsed(scenario), self.schema()
        fields = list(schema)[schema.names.index("time_s") :]
        drawn = draw_objects(self.objects, self.variation, self.beams, checked.seed)
        setup = Setup(
            drawn=drawn,
            states=start_states(drawn, checked.start),
            task=self._task(checked.seed),
            settling_frames=checked.settling_frames,
            stiffness_scale=1.0 if self.contact == "penalty" else _RIGID_STIFFNESS,
            step_s=self.simulation.step_size_s,
            force_limit_n=self.force_limit_n or math.inf,
            filming=self._filming(checked.seed, len(drawn)),
            encoders=self.sensors.channel(FRAME_S) if self.sensors else None,
            schema=pa.schema([field for field in fields if not field.name.startswith("encoder_")], schema.metadata),
        )
        return TabletopWorld(setup)

    def pilot(self, scenario: Json, world: "TabletopWorld") -> Pilot:
        if "driver" in scenario:
            return self._robot_feedback(TabletopPolicyScenario.model_validate(scenario), self.ticks(scenario))
        if (checked := _parsed(scenario)).actions is None:
            return Steering(checked)
        return Playback(np.vstack([np.zeros((checked.settling_frames, 3)), checked.actions]))

    def retimed(self, scenario: Json, duration_s: float | None, warm_up: bool) -> Json:
        checked = _parsed(scenario).model_dump(mode="json", exclude={"actions"})
        checked |= {"settling_frames": 0} if checked["start"] and not warm_up else {}
        return checked | ({"frames": max(round(duration_s / FRAME_S), 1)} if duration_s else {})

    def row_bytes(self) -> float:
        """Measured on the four published scenes."""
        per_pixel = {"depth": 0.3, "flow": 0.6, "segmentation": 0.03}
        usual = 0.25 if self.cameras and self.cameras.format == "jpeg" else 1.5 if self.looks else 0.25
        picture_bytes = sum(
            per_pixel.get(name.rpartition("_")[2], usual) * shape[0] * shape[1]
            for name, shape in self._pictures.items()
        )
        return picture_bytes + 400 * (len(self.objects) + 8 * bool(self.beams))

    def check_installation(self) -> None:
        pychrono_folder()
        if self.cameras:
            from scenarios.channels.rendering.device import context

            context()

    @classmethod
    def known_defects(cls, settings: Json) -> str | None:
        return _DEFECTS.get(settings.get("model_version", 1))

    @classmethod
    def standstill_rows(cls, table: pa.Table) -> int:
        return int(is_still(table).sum())

    @classmethod
    def _impossible_rows(cls, rows: Rows, known: Known) -> Iterable[Impossible]:
        return audit_tabletop(rows)

    def _checked(self, scenario: Json) -> Json:
        checked = _parsed(scenario)
        pixels = sum(shape[0] * shape[1] for shape in self._pictures.values())
        if self.cameras and checked.frames > (most := min(_MOST_PIXELS // pixels, int(_MOST_BYTES / self.row_bytes()))):
            raise ValueError(
                f"{checked.frames} frames of {len(self._pictures)} pictures of {self.cameras.size_px} pixels would not "
                f"fit in memory; use {most} or fewer"
            )
        if checked.start is not None:
            check_object_states(draw_objects(self.objects, self.variation, self.beams, checked.seed), checked.start)
        if "driver" not in scenario:
            return checked.model_dump(mode="json", exclude_none=True)
        self._check_policy((closed_loop := TabletopPolicyScenario.model_validate(scenario)).policy())
        return closed_loop.model_dump(mode="json", exclude_none=True)

    def _episode(self, scenario: Json, world: "TabletopWorld", ticks: range, end_reason: str) -> Episode:
        check_start(end_reason, max(world.tick - ticks.start, 0), "change the objects or the beams")
        settling, columns = world.tables(ticks.start)
        fixed = [
            {"kind": kind, "friction": FRICTION, "static_friction": STATIC_FRICTION}
            for kind in ("table", "forearm", "gripper")
        ]
        notes = {
            "duration_s": round(FRAME_S * ticks.stop, 10),
            "warmup_s": round(FRAME_S * ticks.start, 10),
            "scene": self.name,
            **Core(best_for_chrono()).notes(),
            "contact": self.contact,
            "bodies": [{"id": number, **described(body)} for number, body in enumerate(fixed + world.setup.drawn)],
            **({"task": world.setup.task} if self.reward else {}),
            "robot_contact_frames": sum(world.touched[ticks.start :]),
            **world.worst,
            "renderer": world.renderer,
            **(world.setup.filming.notes() if world.setup.filming else {}),
        }
        options = pa.ipc.IpcWriteOptions(compression="zstd")
        with pa.ipc.new_file(file := io.BytesIO(), settling.schema, options=options) as writer:
            writer.write_table(settling)
        return Episode(columns, end_reason, world.time_s, notes, {SETTLING_FILE: file.getvalue()})

    @property
    def _pictures(self) -> dict[str, tuple[int, ...]]:
        return self.cameras.shapes(self.channels) if self.cameras else {}

    def _filming(self, seed: int, objects: int) -> Filming | None:
        if self.cameras is None:
            return None
        return Filming(self.cameras, self.channels, draw_looks(self.looks, seed, objects, self.cameras.mounted()))

    def _task(self, seed: int) -> Json:
        """Push one of the rigid objects to a point that the robot reaches."""
        rng = random.Random(f"{seed} task")
        return {
            "body": FIRST_OBJECT + rng.randrange(len(self.objects)),
            "goal_m": [rng.uniform(-0.3, 0.3), rng.uniform(0.55, 0.85)],
        }


def _parsed(scenario: Json) -> TabletopScenario:
    """A policy's scenario gives the same table as a joystick's with its seed."""
    if "driver" not in scenario:
        return TabletopScenario.model_validate(scenario)
    timed = TabletopPolicyScenario.model_validate(scenario)
    settling_frames = math.ceil(timed.warmup_s / FRAME_S - 1e-9)
    frames = max(round(timed.duration_s / FRAME_S) - settling_frames, 1)
    return TabletopScenario(
        name=timed.name,
        family=timed.family,
        seed=timed.driver.seed or 0,
        frames=frames,
        settling_frames=settling_frames,
        start=timed.start,
    )
