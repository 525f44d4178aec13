"""The tabletop scene: its settings, and an episode's columns and notes."""

import dataclasses
import io
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, get_args

import numpy as np
import pyarrow as pa
from pydantic import AfterValidator, Field, StrictBool
from pydantic.dataclasses import dataclass
from pydantic_core import to_jsonable_python

from collect_base.fields import CHECKED, Number, Positive
from collect_base.types import Json
from collect_base.versions import only_version
from drivers.joystick import FRAME_S, TabletopPolicyScenario, TabletopScenario
from scenarios.channels.sensors import JointSensors
from scenarios.health.audit import Impossible, Known, Rows
from scenarios.health.endings import SUCCESS, check_start
from scenarios.multibody.backends import Core
from scenarios.multibody.installation import pychrono_folder
from scenarios.rollout import Action, Pilot, Playback
from scenarios.scene import Episode, Progress, Scene, Simulation, check_step
from scenarios.stepped import SteppedScene
from scenarios.tabletop.audit import audit_tabletop, is_still, touch_tallies
from scenarios.tabletop.columns import GRIPPER_STATE, action_columns, tabletop_schema
from scenarios.tabletop.filming.cameras import Cameras, Channel
from scenarios.tabletop.filming.looks import Filming, Looks, draw_looks
from scenarios.tabletop.objects.clutter import MOST_OBJECTS, Clutter, MeshFile
from scenarios.tabletop.objects.fixtures import Fixture
from scenarios.tabletop.objects.layout import Beams, Variation, described, draw_objects
from scenarios.tabletop.objects.own_shapes import OwnShape
from scenarios.tabletop.objects.placed import Placed
from scenarios.tabletop.objects.shapes import BEAM_PLACES, FRICTION, STATIC_FRICTION
from scenarios.tabletop.pilots.experts import demonstrating
from scenarios.tabletop.pilots.mover import Scripted
from scenarios.tabletop.pilots.seeking import seeking
from scenarios.tabletop.pilots.steering import Steering
from scenarios.tabletop.pilots.survey import TO_COMMAND_M
from scenarios.tabletop.pilots.tasks import Judged, any_task, task_for
from scenarios.tabletop.rig import OWN_BODIES, PairFriction, Rig
from scenarios.tabletop.robot.hands import PUBLISHED_HAND, gripper
from scenarios.tabletop.robot.kinematics import HOME_M
from scenarios.tabletop.start import check_object_states, start_states

if TYPE_CHECKING:  # it loads PyChrono
    from scenarios.tabletop.world import TabletopWorld

SETTLING_FILE = "settling.arrow"  # not Parquet, which a search for the episodes' files would find
_MODEL_VERSION = 3
_STIFFNESS_SCALES = {"penalty": 1.0, "constraint": 30.0}
_DEFECTS = {
    1: "version 1 of the tabletop model has untrue contact (rolling objects speed up by themselves, sticking contacts "
    "slip, the robot sinks into objects and exceeds its force limit, and the modes flicker); collect it anew",
    2: "in version 2 of the tabletop model, a face resists turning 1.8 times as much as an even pressure would",
}
_MOST_PIXELS, _MOST_BYTES = 15_000 * 4 * 256**2, 1.5e9


def _in_order(chosen: tuple[Channel, ...]) -> tuple[Channel, ...]:
    return tuple(channel for channel in get_args(Channel) if channel in chosen)


@dataclass(frozen=True, config=CHECKED)
class Tabletop(SteppedScene["TabletopWorld"]):
    name: Annotated[str, Field(pattern=r"^\w+$")]
    objects: list[Placed]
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
    clutter: Clutter | None = None
    fixtures: Annotated[tuple[Fixture, ...], Field(max_length=16)] = ()
    frictions: tuple[PairFriction, ...] = ()
    gripper: StrictBool = False
    grip_force_n: Annotated[Number, Field(ge=1, le=200)] = 40.0
    MODEL: ClassVar[str] = "tabletop"
    KIND = "tabletop"
    index_keys: ClassVar[tuple[str, ...]] = ("episode_id", "scenario_family", "split", "rows", "duration_s", "warmup_s")
    fixed_keys: ClassVar[tuple[str, ...]] = (
        *Scene.fixed_keys,
        "name",
        "objects",
        "cameras",
        "reward",
        "channels",
        "gripper",
        "fixtures",
        "frictions",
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
        self._check_objects()

    @property
    def rig(self) -> Rig:
        hand, scale = gripper(self.grip_force_n) if self.gripper else PUBLISHED_HAND, _STIFFNESS_SCALES[self.contact]
        return Rig(hand, self.force_limit_n or math.inf, scale, self.fixtures, self.frictions)

    @cached_property
    def action(self) -> Action:
        """A gripper's yaw and grip may be left out."""
        columns = tuple(action_columns(self.gripper))
        low, high = np.array([[-3.0, -3, -3, -3, 0], [3, 3, 3, 3, 1]])[:, : len(columns)]
        return Action(columns, low, high, len(columns) - 3)

    @property
    def observed(self) -> tuple[str, ...]:
        joints = (f"{name}_{joint}" for name in ("q", "qd") for joint in range(4))
        return *joints, "tip_x_m", "tip_y_m", "tip_z_m", *GRIPPER_STATE * self.gripper, "objects"

    @property
    def tick_s(self) -> float:
        return FRAME_S

    def schema(self) -> pa.Schema:
        sensed = [each.name for each in self.sensors.channel(FRAME_S).fields()] if self.sensors else []
        return tabletop_schema(self.beams is not None, self.gripper, self._pictures, self.reward, sensed)

    def folder_words(self) -> tuple[str, ...]:
        return *self.channels, *["gripper"] * self.gripper

    def shapes(self) -> Mapping[str, tuple[int, ...]]:
        nodes = len(BEAM_PLACES) * math.prod(cells + 1 for cells in self.beams.cells) if self.beams else 0
        least, most = self._counts
        return {"beam_nodes_m": (nodes,), **({"objects": (most,)} if least == most else {}), **self._pictures}

    def observable(self, names: Iterable[str]) -> list[str]:
        for name in (names := super().observable(names)):
            if name.endswith("_flow"):
                raise ValueError(f"{name} leads to the next frame, and so cannot be observed; it is in the rows")
        return names

    def assets(self) -> dict[str, Callable[[], bytes]]:
        return {shape.asset: shape.as_bytes for shape in self._own_shapes()}

    def pinned(self) -> Json:
        clutter = self.clutter and to_jsonable_python(self.clutter) | self.clutter.recorded()
        return {"objects": [each.recorded() for each in self.objects], "clutter": clutter}

    def drawn(self, seed: int) -> list[Json]:
        return draw_objects(self.objects, self.variation, self.beams, seed, self.rig, self.clutter)

    def ticks(self, scenario: Json) -> range:
        checked = _parsed(scenario)
        return range(checked.settling_frames, checked.settling_frames + checked.frames)

    def start(self, scenario: Json, progress: Progress) -> "TabletopWorld":
        from scenarios.tabletop.world import Setup, TabletopWorld

        checked, schema = _parsed(scenario), self.schema()
        fields, drawn = list(schema)[schema.names.index("time_s") :], self.drawn(checked.seed)
        states = start_states(drawn, checked.start)
        if checked.expert:
            task = task_for(checked.expert, drawn, states, self.rig, checked.seed)
        else:
            task = any_task(sum("shape" in each for each in drawn), checked.seed)
        setup = Setup(
            drawn=drawn,
            states=states,
            task=task,
            settling_frames=checked.settling_frames,
            step_s=self.simulation.step_size_s,
            rig=self.rig,
            filming=self._filming(checked.seed, len(drawn)),
            encoders=self.sensors.channel(FRAME_S) if self.sensors else None,
            schema=pa.schema([field for field in fields if not field.name.startswith("encoder_")], schema.metadata),
        )
        return TabletopWorld(setup)

    def pilot(self, scenario: Json, world: "TabletopWorld") -> Pilot:
        if "driver" in scenario:
            return self._robot_feedback(TabletopPolicyScenario.model_validate(scenario), self.ticks(scenario))
        checked, task = _parsed(scenario), world.setup.task
        if checked.actions:
            lacking = len(self.action.columns) - len(checked.actions[0])
            return Playback(np.pad(np.array(checked.actions, float), [(checked.settling_frames, 0), (0, lacking)]))
        if checked.expert and "kind" in task:
            return Judged(Scripted(demonstrating(world, task, checked.seed)), task)
        if checked.joystick.seek:
            return Scripted(seeking(world, checked.joystick, checked.seed))
        return Steering(checked.joystick, checked.seed)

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
        return picture_bytes + 400 * (sum(self._counts) / 2 + 4 * bool(self.beams))

    def check_installation(self) -> None:
        pychrono_folder()
        if self.cameras:
            from scenarios.channels.rendering.device import context

            for shape in (each for each in self._own_shapes() if each.lost):
                raise ValueError(f"cannot read {shape.lost[0]}; put that texture there, or add cameras=none")
            context()

    @classmethod
    def known_defects(cls, settings: Json) -> str | None:
        return _DEFECTS.get(settings.get("model_version", 1))

    @classmethod
    def standstill_rows(cls, table: pa.Table) -> int:
        return int(is_still(table).sum())

    @classmethod
    def tallies(cls, table: pa.Table) -> dict[str, int]:
        return touch_tallies(table)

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
            check_object_states(self.drawn(checked.seed), checked.start, self.rig)
        if not self.gripper and (checked.expert == "pick_and_place" or len((checked.actions or [()])[0]) == 5):
            raise ValueError(f"{checked.expert or 'an action of five numbers'} needs a gripper; add scene.gripper=true")
        if not all(0 <= grip <= 1 for action in checked.actions or () for grip in action[4:]):
            raise ValueError("an action's fifth number is the grip; give it from 0 for open to 1 for closed")
        if "driver" not in scenario:
            return checked.model_dump(mode="json", exclude_none=True)
        self._check_policy((closed_loop := TabletopPolicyScenario.model_validate(scenario)).policy())
        return closed_loop.model_dump(mode="json", exclude_none=True)

    def _episode(self, scenario: Json, world: "TabletopWorld", ticks: range, end_reason: str) -> Episode:
        check_start(end_reason, max(world.tick - ticks.start, 0), "change the objects or the beams")
        settling, columns = world.tables(ticks.start)
        fixed = [{"kind": kind, "friction": FRICTION, "static_friction": STATIC_FRICTION} for kind in OWN_BODIES]
        task, drawn = world.setup.task, world.setup.drawn
        notes = {
            "duration_s": round(FRAME_S * ticks.stop, 10),
            "warmup_s": round(FRAME_S * ticks.start, 10),
            "scene": self.name,
            **Core().notes(),
            "contact": self.contact,
            "bodies": [{"id": number, **described(body)} for number, body in enumerate(fixed + drawn)],
            "frictions": self.rig.frictions(drawn)[..., 0].tolist(),
            **({"task": task} if self.reward or "kind" in task else {}),
            **({"success": end_reason == SUCCESS} if "kind" in task else {}),
            "robot_contact_frames": sum(world.touched[ticks.start :]),
            **world.worst,
            "renderer": world.renderer,
            **(world.setup.filming.notes(self.rig.hand) if world.setup.filming else {}),
        }
        options = pa.ipc.IpcWriteOptions(compression="zstd")
        with pa.ipc.new_file(file := io.BytesIO(), settling.schema, options=options) as writer:
            writer.write_table(settling)
        return Episode(columns, end_reason, world.time_s, notes, {SETTLING_FILE: file.getvalue()})

    @property
    def _counts(self) -> tuple[int, int]:
        """The least and the most objects, beams included."""
        least, most = self.clutter.count_range if self.clutter else (0, 0)
        always = len(self.objects) + len(BEAM_PLACES) * bool(self.beams)
        return always + least, always + most

    def _own_shapes(self) -> Iterator[OwnShape]:
        listed: list[Placed | MeshFile] = [*self.objects, *(self.clutter.all_meshes if self.clutter else ())]
        return (shape for each in listed if isinstance(shape := each.shape, OwnShape))

    def _check_objects(self) -> None:
        most = len(self.objects) + (self.clutter.count_range[1] if self.clutter else 0)
        if not 1 <= most <= MOST_OBJECTS:
            raise ValueError(f"it has up to {most} objects; give it 1 to {MOST_OBJECTS}")
        for number, fixture in enumerate(self.fixtures):
            if fixture.gap_m(*HOME_M[:2]) < self.rig.hand.radius_m and fixture.size_m[2] > HOME_M[2] - TO_COMMAND_M:
                raise ValueError(f"fixtures[{number}] stands where the robot's hand starts; move it from x=0, y=0.6")
        known = {*OWN_BODIES, *(name for each in self.drawn(0) for name in (each["kind"], each["name"]))}
        known |= self.clutter.names if self.clutter else set()
        for name in (name for pair in self.frictions for name in pair.between if name not in known):
            raise ValueError(
                f"frictions names {name!r}, which is not on the table; choose from {', '.join(sorted(known))}"
            )
        if self.clutter:
            fullest = dataclasses.replace(self.clutter, count_range=self.clutter.count_range[1:] * 2)
            draw_objects(self.objects, self.variation, self.beams, 0, self.rig, fullest)

    @property
    def _pictures(self) -> dict[str, tuple[int, ...]]:
        return self.cameras.shapes(self.channels) if self.cameras else {}

    def _filming(self, seed: int, objects: int) -> Filming | None:
        if self.cameras is None:
            return None
        return Filming(self.cameras, self.channels, draw_looks(self.looks, seed, objects, self.cameras.mounted()))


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
