"""The HMMWV scene: checks its settings, hands a scenario to an engine, and turns the samples into columns."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from pydantic import InstanceOf
from pydantic.dataclasses import dataclass

from drivers.base import CHECKED, Json
from drivers.scenario import DrivingScenario
from scenarios.base import Episode, Progress, Scene, Simulation, declared_schema
from scenarios.chassis_columns import LABELS
from scenarios.engines import ChronoVehicle, Core, Engine
from scenarios.hmmwv.columns import SAMPLE, TIRE_RADIUS_M, TIRES, hmmwv_columns
from scenarios.hmmwv.parameters import load_parts
from terrain import Ground, Terrain

# Raise it with any change that alters rows, so that a resumed dataset cannot mix two models.
MODEL_VERSION = 1
# The shocks are integrated explicitly, and ring in their bump stops above this.
_LARGEST_CORE_STEP_S = 0.005
_LARGEST_CHRONO_VEHICLE_STEP_S = 0.002


@dataclass(frozen=True, config=CHECKED)
class Hmmwv(Scene):
    terrain: InstanceOf[Terrain]
    engine: InstanceOf[Engine]
    simulation: Simulation
    model_version: int = MODEL_VERSION

    def __post_init__(self) -> None:
        if self.model_version != MODEL_VERSION:
            raise ValueError(
                f"model_version {self.model_version} is not this release's {MODEL_VERSION}; "
                "use the release named in the episode's sidecar"
            )
        core = isinstance(self.engine, Core)
        largest_s = _LARGEST_CORE_STEP_S if core else _LARGEST_CHRONO_VEHICLE_STEP_S
        if self.simulation.step_size_s > largest_s:
            raise ValueError(
                f"simulation.step_size_s={self.simulation.step_size_s} is too large to be stable; "
                f"use {largest_s} or less"
            )
        if not core and not 0.1 <= self.terrain.friction <= 1:
            raise ValueError(
                f"Chrono::Vehicle's tire would silently clamp terrain.friction={self.terrain.friction}; "
                "choose 0.1 to 1, or engine=core"
            )

    def schema(self) -> pa.Schema:
        return declared_schema(LABELS, list(hmmwv_columns(np.zeros((0, 3)), np.zeros(0, SAMPLE))))

    def checked_scenario(self, scenario: Json) -> Json:
        return DrivingScenario.model_validate(scenario).model_dump(mode="json", exclude_none=True)

    def planned_rows(self, scenario: Json) -> int:
        return len(self.simulation.recorded_steps(scenario["warmup_s"], scenario["duration_s"]))

    def check_installation(self) -> None:
        self.engine.check_installation()
        load_parts()

    def ground(self, episode_id: str) -> Ground:
        return self.terrain.ground(episode_id)

    def assets(self) -> dict[str, Callable[[], bytes]]:
        return self.terrain.assets()

    def pinned(self) -> Json:
        return {"model_version": MODEL_VERSION}

    def published_config(self) -> Json:
        return {
            "vehicle": {
                "model": "HMMWV_Full",
                "contact_method": "SMC",
                "chassis_fixed": False,
                "engine_model": "SHAFTS",
                "transmission_model": "AUTOMATIC_SHAFTS",
                "drive_type": "AWD",
                "steering_type": "PITMAN_ARM",
                "tire_model": "TMEASY",
            },
            "terrain": self.terrain.published_config(),
            "logging": {"include_tire_channels": True},
        }

    def simulate(self, scenario: Json, progress: Progress) -> Episode:
        driving = DrivingScenario.model_validate(scenario)
        ground = self.terrain.ground(driving.name)
        step_s, table_step_s = self.simulation.step_size_s, self.simulation.driver_sample_step_s
        recorded = self.simulation.recorded_steps(driving.warmup_s, driving.duration_s)
        times_s = (np.arange(recorded.stop, dtype=np.float64) * step_s).round(10)
        commands = driving.commands(times_s, table_step_s)

        if isinstance(self.engine, Core):
            from scenarios.hmmwv import core_engine

            drive = core_engine.drive(self.engine, ground, commands, step_s, recorded, progress)
        else:
            from scenarios.hmmwv import vehicle_engine

            assert isinstance(self.engine, ChronoVehicle)
            drive = vehicle_engine.drive(self.engine, ground, commands, step_s, recorded, progress)

        stop = recorded.stop if drive.end_reason == "time_limit" else drive.last_step
        rows = np.arange(recorded.start, stop, recorded.step)
        with np.errstate(all="ignore"):  # the store cuts the episode at its first non-finite row
            columns = {"time_s": times_s[rows], **hmmwv_columns(commands[rows], drive.samples[: len(rows)])}

        end_s = float(times_s[drive.last_step])
        notes = {
            "duration_s": driving.duration_s,
            "warmup_s": driving.warmup_s,
            "driver_entry_count": len(driving.table_times_s(table_step_s)),
            "tire_nominal_radius_m": dict.fromkeys(TIRES, TIRE_RADIUS_M),
            **ground.notes,
        }
        if ground.bounded:
            notes["terminated_out_of_bounds"] = drive.end_reason == "out_of_bounds"
        if drive.end_reason != "time_limit":
            notes["truncated_duration_s"] = end_s
        return Episode(columns, drive.end_reason, end_s, notes | self.engine.notes() | drive.notes)
