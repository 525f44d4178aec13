"""The config keys of every vehicle, and how they compose its scene."""

import dataclasses
import functools
from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import Annotated, Any, ClassVar, Literal, cast

import pyarrow as pa
from pydantic import AfterValidator, Field, InstanceOf, StrictBool
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.records import column_names
from collect_base.types import Json
from scenarios.channels.channel import Channel
from scenarios.channels.hidden_state import HiddenState
from scenarios.channels.patch import Patch, TerrainChannel
from scenarios.channels.sensors import VehicleSensors
from scenarios.channels.sight.channels import CameraChannel, LidarChannel
from scenarios.channels.sight.settings import TRUTHS, Cameras, Lidar, Looks
from scenarios.health.audit import Impossible, Known, Propulsion, Rows
from scenarios.health.endings import OUTCOMES
from scenarios.multibody.backends import Backend
from scenarios.multibody.masses import Payload
from scenarios.scene import SceneSettings, Simulation
from scenarios.vehicles import audit
from scenarios.vehicles.actuation import Actuation
from scenarios.vehicles.body import Body, BodyKeys, Shell, core_of, pinned_shell
from scenarios.vehicles.columns import ActuatorRow, PowertrainRow, VehicleColumns
from scenarios.vehicles.footing.footing import Footing
from scenarios.vehicles.footing.rigid import RigidGround
from scenarios.vehicles.footing.scm import ScmSoil
from scenarios.vehicles.footing.sph import SphSoil
from scenarios.vehicles.scene import DrivingScene
from scenarios.vehicles.vehicle import Vehicle
from terrain import Crm, Scm, Terrain
from terrain.obstacles.settings import Obstacles
from terrain.patches import Patches
from terrain.soil import SoilTerrain

# All the obstacles under a patch are in memory at once.
_LARGEST_PATCH_M = 200.0
_USUAL = Actuation()
_Lag = Annotated[Number, Field(ge=0, le=2)]
# What `channels=[...]` can name, in the order of their columns
_CHANNELS: dict[str, Callable[["DrivingSettings", VehicleColumns], Channel[Any]]] = {
    "powertrain": lambda keys, own: HiddenState(tuple(column_names(PowertrainRow))),
    "suspension": lambda keys, own: HiddenState(own.suspension),
    "actuators": lambda keys, own: HiddenState(tuple(column_names(ActuatorRow))),
    "terrain": lambda keys, own: TerrainChannel(
        keys.patch or Patch(), own.wheels, isinstance(keys.terrain, SoilTerrain)
    ),
    "contact": lambda keys, own: HiddenState(own.contact),
}


def _in_order(chosen: tuple[str, ...]) -> tuple[str, ...]:
    known = *_CHANNELS, *TRUTHS
    for name in sorted(set(chosen) - set(known)):
        raise ValueError(f"there is no channel {name!r}; choose from {', '.join(known)}")
    return tuple(name for name in known if name in chosen)


def _outcomes_in_order(chosen: tuple[str, ...]) -> tuple[str, ...]:
    for name in sorted(set(chosen) - set(OUTCOMES)):
        raise ValueError(f"there is no outcome {name!r}; choose from {', '.join(OUTCOMES)}")
    return tuple(name for name in OUTCOMES if name in chosen)


@dataclass(frozen=True, config=CHECKED)
class DrivingSettings(SceneSettings):
    """The payload is a point mass. `end_at` has the outcomes that end an episode.

    Left unset, `physics` is the best that the engine has. `reverse` adds a fourth command, and its column.
    """

    terrain: InstanceOf[Terrain]
    engine: InstanceOf[Backend]
    simulation: Simulation
    _: dataclasses.KW_ONLY
    payload_kg: Annotated[Number, Field(ge=0, le=1500)] = 0.0
    payload_x_m: Annotated[Number, Field(ge=-4.5, le=2)] = 0.0
    payload_y_m: Annotated[Number, Field(ge=-1, le=1)] = 0.0
    payload_z_m: Annotated[Number, Field(ge=-0.2, le=1.5)] = 0.0
    sensors: VehicleSensors | None = None
    channels: Annotated[tuple[str, ...], AfterValidator(_in_order)] = ()
    cameras: Cameras | None = None
    lidar: Lidar | None = None
    looks: Looks | None = None
    patch: Patch | None = None
    patches: Patches | None = None
    obstacles: Obstacles | None = None
    end_at: Annotated[tuple[str, ...], AfterValidator(_outcomes_in_order)] = OUTCOMES
    physics: Literal["corrected", "published"] | None = None
    reverse: StrictBool = False
    body: BodyKeys | None = None
    shift_time_s: Annotated[Number, Field(ge=0, le=2)] | None = None
    drag_area_m2: Annotated[Number, Field(ge=0, le=20)] | None = None
    steering_rate_per_s: Annotated[Number, Field(ge=0.1, le=20)] = _USUAL.steering_rate_per_s
    steering_lag_s: _Lag = _USUAL.steering_lag_s
    pedal_lag_s: _Lag = _USUAL.pedal_lag_s
    command_delay_s: Annotated[Number, Field(ge=0, le=0.5)] = _USUAL.command_delay_s

    fixed_keys: ClassVar[tuple[str, ...]] = (
        *SceneSettings.fixed_keys,
        "channels",
        "patch",
        "cameras",
        "lidar",
        "looks",
        "end_at",
        "physics",
        "reverse",
        "obstacles.placed",
    )
    # What stored rows are held to, where the vehicle's own files are not at hand
    _AUDIT_BOUNDS: ClassVar[tuple[Body | None, Propulsion]]

    def __post_init__(self) -> None:
        if not self.cameras and (truths := [name for name in self.channels if name in TRUTHS]):
            raise ValueError(f"the channel {truths[0]} belongs to a camera; add cameras=front")
        if self.patch and "terrain" not in self.channels:
            raise ValueError("patch belongs to the terrain channel; add channels=[terrain]")
        if self.patch and self.obstacles and max(self.patch.length_m, self.patch.width_m) > _LARGEST_PATCH_M:
            raise ValueError(f"among obstacles a patch may be {_LARGEST_PATCH_M:g} m across; make it smaller")
        self.engine.refuse(["Chrono::Vehicle has no contact channel; leave it out"] * ("contact" in self.channels))
        self.composed()  # it checks that its parts go together

    @abstractmethod
    def _vehicle(self) -> Vehicle: ...

    @property
    @abstractmethod
    def _of_physics(self) -> Json:
        """The keys whose defaults `physics` chooses, with those defaults."""

    def composed(self) -> DrivingScene:
        return self._scene

    def pinned(self) -> Json:
        patch = {"patch": dataclasses.asdict(self.patch or Patch())} if "terrain" in self.channels else {}
        obstacles = {"obstacles": self.obstacles.pinned()} if self.obstacles else {}
        return (
            patch | obstacles | {"physics": self._physics, "body": pinned_shell(self._shell)} | self._following_physics
        )

    def folder_words(self) -> tuple[str, ...]:
        return *(key for key in ("cameras", "lidar") if getattr(self, key)), *self.channels, *["reverse"] * self.reverse

    @classmethod
    def standstill_rows(cls, table: pa.Table) -> int:
        return audit.standstill_rows(table)

    @classmethod
    def _impossible_rows(cls, rows: Rows, known: Known) -> Iterable[Impossible]:
        body, propulsion = cls._AUDIT_BOUNDS
        if body and "body" in (settings := known.settings or {}):  # earlier bodies felt nothing
            body = None if settings["body"] else core_of(body)
        return audit.audit_drive(rows, known.ground, body, known.propulsion or propulsion)

    @functools.cached_property
    def _scene(self) -> DrivingScene:
        vehicle = self._vehicle()
        offered = {name: channel_of(self, vehicle.COLUMNS) for name, channel_of in _CHANNELS.items()}
        sensors = self.sensors.channels(vehicle.COLUMNS.spins, self.simulation.record_step_s) if self.sensors else ()
        channels = *sensors, *(offered[name] for name in self.channels if name in offered), *self._sights(vehicle)
        footing, simulation = self._footing(), self.simulation
        return DrivingScene(vehicle, footing, self.engine, channels, simulation, self.end_at, self.looks, offered)

    def _sights(self, vehicle: Vehicle) -> Iterable[Channel[Any]]:
        truths, step_s = tuple(name for name in self.channels if name in TRUTHS), self.simulation.record_step_s
        if cameras := self.cameras:
            for name, view in cameras.views.items():
                yield CameraChannel(name, view, cameras.format, truths, vehicle.figure, step_s)
        if self.lidar:
            yield LidarChannel(self.lidar, vehicle.figure, step_s)

    def _footing(self) -> Footing:
        if not isinstance(self.terrain, SoilTerrain):
            return RigidGround(self.terrain, self.patches, self.obstacles)
        if self.patches:
            raise ValueError("patches lie on rigid ground only; leave them out")
        if isinstance(self.terrain, Scm):
            return ScmSoil(self.terrain, obstacles=self.obstacles)
        if self.obstacles:
            raise ValueError("SPH soil has no obstacles; leave them out, or use terrain=scm")
        return SphSoil(cast(Crm, self.terrain))

    @property
    def _payload(self) -> Payload:
        return Payload(self.payload_kg, (self.payload_x_m, self.payload_y_m, self.payload_z_m))

    @property
    def _actuation(self) -> Actuation:
        return Actuation._make(getattr(self, key) for key in Actuation._fields)

    @property
    def _shell(self) -> Shell:
        return self.body.shell if self.body else Shell()

    @property
    def _physics(self) -> str:
        return self.physics or self.engine.PHYSICS

    @property
    def _following_physics(self) -> Json:
        return {
            key: unset if getattr(self, key) is None else getattr(self, key) for key, unset in self._of_physics.items()
        }
