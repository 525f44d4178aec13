"""The one scene of everything that drives."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from collect_base.spool import release_pages
from collect_base.types import Columns, Json
from drivers.doubts import doubts_about
from drivers.policy import Policy
from drivers.route import Route
from drivers.scenario import DrivingScenario
from drivers.start import Start
from scenarios.channels.channel import Channel, cell_type, nested
from scenarios.channels.pictures import hugging_face_features
from scenarios.channels.sight.channels import CameraChannel, LidarChannel, Sight
from scenarios.channels.sight.classes import class_names
from scenarios.channels.sight.looks import draw_looks
from scenarios.channels.sight.scenery import Scenery
from scenarios.channels.sight.settings import Looks
from scenarios.channels.sight.shots import picture_column
from scenarios.channels.sight.textures import GROUND_TEXTURES
from scenarios.continuations import split_continuation
from scenarios.convoy import Convoy
from scenarios.health.audit import Impossible, earliest, flagged
from scenarios.health.endings import NON_FINITE, OUTCOMES, TIME_LIMIT, check_start
from scenarios.multibody.backends import Backend, ChronoVehicle, Core
from scenarios.rollout import Action, Feedback, Pilot, Playback
from scenarios.scene import Episode, Progress, Scene, Simulation, check_step, declared_schema
from scenarios.stepped import SteppedScene
from scenarios.vehicles import audit
from scenarios.vehicles.columns import COMMANDS, LABELS, REVERSE_COLUMN
from scenarios.vehicles.footing.footing import Footing
from scenarios.vehicles.observation import observation_of
from scenarios.vehicles.vehicle import Vehicle
from terrain import Ground
from terrain.scm.settings import BekkerSoil

if TYPE_CHECKING:  # it loads numba
    from scenarios.vehicles.running.world import VehicleWorld

_FORWARDS = Action(COMMANDS, np.array([-1.0, 0, 0]), np.ones(3))
_WITH_REVERSE = Action((*COMMANDS, REVERSE_COLUMN), np.array([-1.0, 0, 0, 0]), np.ones(4), optional=1)
# An episode's commands and rows are held in memory.
_MOST_STEPS, _MOST_ROWS = 20_000_000, 1_000_000
# Measured on terrain patches, and on pictures
_BYTES_FOR_EACH_POINT, _BYTES_FOR_EACH_PIXELS_VALUE = 3, 0.5
# What the episodes that share a worker may hold together, and how many they may be
_SHARED_BYTES, _MOST_COMPANY = 200_000_000, 8
# What says what a soil is made of, beside its friction
_OF_SOILS = (
    *(field.name for field in dataclasses.fields(BekkerSoil)),
    *("young_modulus_pa", "poisson_ratio", "inertial_number", "grain_diameter_m"),
)


@dataclasses.dataclass(frozen=True)
class DrivingScene(SteppedScene["VehicleWorld"]):
    """`end_at` has the outcomes that end an episode.

    `offered` are the channels that the user could have chosen by name, for messages.
    """

    vehicle: Vehicle
    footing: Footing
    backend: Backend
    channels: tuple[Channel[Any], ...]
    simulation: Simulation
    end_at: tuple[str, ...] = OUTCOMES
    looks: Looks | None = None
    offered: Mapping[str, Channel[Any]] = dataclasses.field(default_factory=dict, compare=False, repr=False)
    CLOSING_TICKS = 1

    def __post_init__(self) -> None:
        self.backend.refuse(chain(self.footing.only_on_core(), self.vehicle.only_on_core(self.footing.terrain)))
        check_step(self.tick_s, self.vehicle.largest_steps_s[self.backend.NAME])
        self.vehicle.check_clock(self.simulation)
        self.footing.check(self.vehicle, self.simulation)
        for name in self.shapes():
            if self.schema().names.count(name) > 1:
                raise ValueError(f"there is a column {name} already; give cameras.views.{name} another name")

    @property
    def index_keys(self) -> tuple[str, ...]:  # type: ignore[override]
        return *Scene.index_keys, *self.vehicle.INDEX_KEYS, *self.footing.INDEX_KEYS

    @property
    def action(self) -> Action:
        return _WITH_REVERSE if self.vehicle.reverse else _FORWARDS

    @property
    def observed(self) -> tuple[str, ...]:
        return self.vehicle.COLUMNS.observed

    @property
    def tick_s(self) -> float:
        return self.simulation.step_size_s

    @property
    def control_step_s(self) -> float:
        return Policy.control_step_s

    def schema(self) -> pa.Schema:
        return self._schema

    @functools.cached_property
    def _schema(self) -> pa.Schema:
        own = declared_schema(LABELS, [*self.vehicle.COLUMNS.published, *[REVERSE_COLUMN] * self.vehicle.reverse])
        features = hugging_face_features(self.shapes()) if self._sights else None
        return pa.schema([*own, *(field for channel in self.channels for field in channel.fields())], features)

    @property
    def _sights(self) -> list[Sight]:
        return [each for each in self.channels if isinstance(each, Sight)]

    def shapes(self) -> Mapping[str, tuple[int, ...]]:
        return {name: shape for each in self._sights for name, shape in each.shapes.items()}

    def row_bytes(self) -> float:
        arrays = (cell_type(field.type) for field in self.schema() if pa.types.is_fixed_size_list(field.type))
        values = sum(math.prod(shape) / each.period for each in self._sights for shape in each.shapes.values())
        patch_bytes = _BYTES_FOR_EACH_POINT * sum(math.prod(each.shape) for each in arrays)
        return super().row_bytes() + patch_bytes + _BYTES_FOR_EACH_PIXELS_VALUE * values

    def ticks(self, scenario: Json) -> range:
        return self.simulation.recorded_steps(scenario["warmup_s"], scenario["duration_s"])

    def ground(self, episode_id: str) -> Ground:
        return self.footing.ground(episode_id)

    def assets(self) -> dict[str, Callable[[], bytes]]:
        return self.footing.assets() | self.vehicle.assets()

    def check_installation(self) -> None:
        self.backend.check_installation()
        self.data_files()
        self.vehicle.check_installation(self.backend)
        if self._cameras:
            from scenarios.channels.rendering.device import context

            context()

    @property
    def _cameras(self) -> list[CameraChannel]:
        return [each for each in self.channels if isinstance(each, CameraChannel)]

    def data_files(self) -> Iterable[str]:
        seen = [*(self.vehicle.figure().files if self._sights else ()), *(GROUND_TEXTURES if self._cameras else ())]
        return {*self.vehicle.data_files(), *self.footing.data_files(self.vehicle), *seen}

    def published_config(self) -> Json:
        return self.footing.published_config(self.vehicle.published_config())

    def survey_lines(self, only_planning: bool) -> list[str]:
        return self.vehicle.survey_lines(self.footing.terrain, only_planning)

    def convoy(self, compiles: bool = True) -> Convoy:
        from scenarios.vehicles.running.lanes import LaneConvoy

        return LaneConvoy(compiles) if self._has_lanes else Convoy()

    def company(self, scenario: Json) -> int:
        if self._sights or not self._has_lanes:
            return 1
        ticks, (ground_bytes, row_bytes) = self.ticks(scenario), self._bytes_held
        held_bytes = ground_bytes + len(ticks) * row_bytes + ticks.stop * self.action.low.nbytes
        return max(min(_SHARED_BYTES // held_bytes, _MOST_COMPANY), 1)

    def may_differ(self, key: str) -> bool:
        names = key.removeprefix("scene.").split(".")
        if names[0] == "terrain":
            return "friction" in names[-1] or "friction_classes" in names or names[-1] in _OF_SOILS
        return names[0].startswith(
            ("payload_", "patches", "tire_stiffness_", "rolling_resistance", "turning_resistance")
        )

    @property
    def _has_lanes(self) -> bool:
        return self.footing.HAS_LANES and isinstance(self.backend, Core) and self.backend.chosen_solver == "compiled"

    @functools.cached_property
    def _bytes_held(self) -> tuple[int, int]:
        """By an episode for its ground, and for each row."""
        ground, columns = self.ground("any"), (field.type for field in self.schema() if field.name not in LABELS)
        return ground.heights_m.nbytes + ground.frictions.values.nbytes, sum(
            cell_type(each).itemsize for each in columns
        )

    def scenery(self, scenario: Json) -> Scenery:
        """Before the vehicle has touched it."""
        driving = DrivingScenario.model_validate(split_continuation(scenario)[0])
        ground, start, _, goal_m = self._placed(driving)
        lead_in_s = self.vehicle.design("compiled").LEAD_IN_S
        obstacles = self.footing.obstacles_on(ground, driving.name, start or Start(), goal_m, lead_in_s)
        return Scenery(ground, self.footing.soils(ground), obstacles)

    def _placed(self, driving: DrivingScenario) -> tuple[Ground, Start | None, Route | None, complex | None]:
        """The last is the route's goal."""
        lie = self.footing.lie(ground := self.ground(driving.name))
        route = driving.route_from(start := driving.start_on(lie), lie, self.vehicle.fastest_start_mps)
        return ground, start, route, complex(route.places_m[-1]) if route else None

    def start(self, scenario: Json, progress: Progress) -> "VehicleWorld":
        from scenarios.vehicles.running.support import Support
        from scenarios.vehicles.running.world import Setup

        driving = DrivingScenario.model_validate(scenario)
        self._check_start(driving)
        ground, start, route, goal_m = self._placed(driving)
        ticks, stored = self.ticks(scenario), frozenset(self.schema().names)
        setup = Setup(
            Support(ground), self.tick_s, ticks, self.channels, driving.name, self.end_at, start, goal_m, stored
        )
        setup = dataclasses.replace(setup, figure=self.vehicle.figure, looks=draw_looks(self.looks, driving.name))
        world: VehicleWorld
        match self.backend:
            case Core(chosen_solver=solver):
                world = self.footing.start(self.vehicle, self.vehicle.design(solver), setup, progress)
            case ChronoVehicle():
                world = self.vehicle.chronos_world(self.backend, setup, progress)
            case _:
                raise ValueError("engine._target_ should be one of ours; choose engine=core or chrono_vehicle")
        if route:
            world.take_route(route)
        return world

    def pilot(self, scenario: Json, world: "VehicleWorld") -> Pilot:
        from scenarios.vehicles.running.journey import FOLLOW

        driving, ticks, start = DrivingScenario.model_validate(scenario), self.ticks(scenario), world.setup.start
        if world.tick:  # a branch
            x_m, y_m, yaw_rad, speed_mps = world.exact("pos_x_m", "pos_y_m", "yaw_rad", "speed_mps")
            start = Start(x_m=x_m, y_m=y_m, yaw_rad=yaw_rad, speed_mps=max(speed_mps, 0.0))
        if route := driving.route_from(start, self.footing.lie(world.setup.ground), self.vehicle.fastest_start_mps):
            if route != world.route:
                world.take_route(route)
            return Playback(np.full((1, 3), FOLLOW))
        if (policy := driving.policy()) is None:
            times_s = (np.arange(ticks.stop, dtype=np.float64) * self.tick_s).round(10)
            commands = self.vehicle.commands(driving, times_s, self.simulation.driver_sample_step_s)
            if driving.driver.suit_vehicle:
                first = ticks.start if world.tick else 0  # a branch joins its scenario at the first row
                [speed_mps] = world.exact("speed_mps") if world.tick else [(driving.start or Start()).speed_mps]
                commands[first:] = self.vehicle.suited_commands(commands[first:], self.tick_s, abs(speed_mps))
            return Playback(commands)
        policy = self.vehicle.suited_policy(policy)
        rng, limits_m = np.random.default_rng(driving.driver.seed or 0), world.setup.ground.limits_m
        controller = policy.controller_from(start, rng, limits_m) if start else policy.controller(rng, limits_m)
        return Feedback(controller, self._observer(policy) or observation_of, self.action, self._asked(policy, ticks))

    def retimed(self, scenario: Json, duration_s: float | None, warm_up: bool) -> Json:
        warmup_s = scenario["warmup_s"] if warm_up or not self.backend.STARTS_SETTLED else 0.0
        end_s = round(warmup_s + (duration_s or scenario["duration_s"] - scenario["warmup_s"]), 10)
        has_goal = scenario["driver"].keys() & {"route", "drawn_route"}
        profiles = warmup_s and "policy" not in scenario["driver"]  # a policy commands nothing until the warm-up ends
        return scenario | {"warmup_s": warmup_s, "duration_s": end_s} | ({} if profiles or has_goal else {"driver": {}})

    def scenario_doubts(self, scenario: Json) -> Iterable[str]:
        if "takeover" in scenario:  # its profiles only warm up
            return ()
        return doubts_about(DrivingScenario.model_validate(split_continuation(scenario)[0]))

    @classmethod
    def standstill_rows(cls, table: pa.Table) -> int:
        return audit.standstill_rows(table)

    def _where_to_find(self, name: str) -> str:
        for key, channel in self.offered.items():
            if name in (field.name for field in channel.fields()):
                return f"add {key} to channels=[...]"
        return super()._where_to_find(name)

    def _checked(self, scenario: Json) -> Json:
        driving = DrivingScenario.model_validate(scenario)
        recorded = self.simulation.recorded_steps(driving.warmup_s, driving.duration_s)
        if recorded.stop > _MOST_STEPS or len(recorded) > _MOST_ROWS:
            raise ValueError(
                f"duration_s={driving.duration_s:g} makes {recorded.stop:,} steps and {len(recorded):,} rows, and "
                f"the limits are {_MOST_STEPS:,} and {_MOST_ROWS:,}; shorten it, or use longer steps"
            )
        for channel in self.channels:
            channel.check_rows(len(recorded))
        if policy := driving.policy():
            self._check_policy(policy)
        if driving.driver.reverse and not self.vehicle.reverse:
            raise ValueError("driver.reverse needs a reverse gear; add scene.reverse=true")
        self._check_start(driving)
        return driving.model_dump(mode="json", exclude_none=True)

    def _check_start(self, driving: DrivingScenario) -> None:
        route = driving.driver.route
        start = driving.start or (route.start() if route else None)
        if driving.start or driving.driver.drawn_route or start not in (None, Start()):
            self.backend.refuse(
                ["Chrono::Vehicle's models are dropped at the origin; leave start out, and begin routes there"]
            )
        if start is None:
            return
        if start.speed_mps > (fastest_mps := self.vehicle.fastest_start_mps if start.speed_mps else 0.0):
            raise ValueError(f"start.speed_mps={start.speed_mps:g} is above the top speed; use {fastest_mps:g} or less")
        for axis, limit_m in enumerate(self.footing.terrain.ground(driving.name).limits_m):
            key, remedy = ("x_m", "y_m")[axis], f"is off the map; keep it within ±{limit_m:g}"
            for number, waypoint in enumerate(route.waypoints if route else ()):
                if abs(waypoint[axis]) >= limit_m:
                    raise ValueError(f"driver.route.waypoints.{number} has {key}={waypoint[axis]:g}, which {remedy}")
            if abs(getattr(start, key)) >= limit_m:
                raise ValueError(f"start.{key}={getattr(start, key):g} {remedy}")

    def _episode(self, scenario: Json, world: "VehicleWorld", ticks: range, end_reason: str) -> Episode:
        driving, schema, found = DrivingScenario.model_validate(scenario), self.schema(), world.columns(ticks.start)
        rows, last_step = len(found["time_s"]), min(world.tick, ticks.stop - 1)
        columns = {name: found[name] for name in schema.names if name not in (*LABELS, "sample_index")}
        if bad := self._first_bad_row(columns, world.setup.ground):
            rows, last_step, end_reason = bad.row, ticks[bad.row], bad.end_reason
        release_pages()
        check_start(end_reason, rows, "give it even ground at its start, and a central payload")
        kept = {name: _stored(values[:rows], schema.field(name)) for name, values in columns.items()}

        files = world.setup.support.files(columns["pos_x_m"][:rows] + 1j * columns["pos_y_m"][:rows].astype(float))
        episode = Episode(kept, end_reason, round(last_step * self.tick_s, 10), files=files)
        notes: Json = {"duration_s": driving.duration_s, "warmup_s": driving.warmup_s}
        notes |= self.vehicle.notes(driving, self.simulation, episode) | self.footing.notes(scenario, world, episode)
        notes |= self._sights_notes(world)
        if end_reason != TIME_LIMIT:
            notes["truncated_duration_s"] = episode.simulated_s
        return dataclasses.replace(episode, notes=notes | self.backend.notes() | world.notes() | world.journey_notes())

    def _sights_notes(self, world: "VehicleWorld") -> Json:
        notes: Json = {"classes": class_names(world.setup.support.soils)} if self._sights else {}
        if self._cameras:
            notes |= {"cameras": {each.name: each.calibration() for each in self._cameras}, "looks": world.setup.looks}
            notes["renderer"] = world.surroundings.eyes.device
        lidar = next((each for each in self._sights if isinstance(each, LidarChannel)), None)
        return notes | ({"lidar": lidar.calibration()} if lidar else {})

    def _first_bad_row(self, columns: Columns, ground: Ground) -> Impossible | None:
        """What the world let pass, in the precision that is stored. So `verify` never objects to a new episode."""
        numbers = {name: values for name, values in columns.items() if values.ndim == 1 and values.dtype != object}
        if not len(numbers["time_s"]):
            return None
        with np.errstate(all="ignore"):
            finite = np.logical_and.reduce([np.isfinite(each) for each in numbers.values()])
            impossible = audit.audit_drive(numbers, ground, *self.vehicle.audit_bounds)
            return earliest([*flagged(~finite, "a value is not finite", NON_FINITE), *impossible])


def _stored(cells: Any, column: pa.Field) -> Any:
    if cells.dtype != object:
        return cells if cells.ndim == 1 else nested(cells, column.type)
    return picture_column(
        [None if shot is last else shot.files[column.name] for last, shot in pairwise([None, *cells])]
    )
