"""The HMMWV scene: its settings, and what it hands to an engine."""

import numpy as np
import pyarrow as pa
from pydantic import StrictBool
from pydantic.dataclasses import dataclass

from drivers.base import CHECKED, Json
from drivers.profiles import Floats
from drivers.scenario import DrivingScenario
from scenarios.base import check_model, declared_schema
from scenarios.chassis_columns import LABELS, Columns, Samples
from scenarios.driving import Drive, DrivingScene, Run
from scenarios.engines import ChronoVehicle, Core
from scenarios.hmmwv.columns import SAMPLE, TIRE_RADIUS_M, TIRES, hmmwv_columns
from scenarios.hmmwv.parameters import load_parts

_MODEL_VERSION = 1
# Springs and shocks are explicit, and the tests show stability up to here.
_LARGEST_CORE_STEP_S = 0.005
_LARGEST_CHRONO_VEHICLE_STEP_S = 0.002


@dataclass(frozen=True, config=CHECKED)
class Hmmwv(DrivingScene):
    exact_joints: StrictBool = False
    model_version: int = _MODEL_VERSION

    def __post_init__(self) -> None:
        super().__post_init__()
        core = isinstance(self.engine, Core)
        largest_s = _LARGEST_CORE_STEP_S if core else _LARGEST_CHRONO_VEHICLE_STEP_S
        check_model(self.model_version, _MODEL_VERSION, self.simulation.step_size_s, largest_s)
        if not core and self.exact_joints:
            raise ValueError("exact_joints changes our assembly only; leave it out, or use engine=core")
        if not core and not 0.1 <= self.terrain.friction <= 1:
            raise ValueError(
                f"Chrono::Vehicle's tire would silently clamp terrain.friction={self.terrain.friction}; "
                "choose 0.1 to 1, or engine=core"
            )

    def schema(self) -> pa.Schema:
        return declared_schema(LABELS, list(hmmwv_columns(np.zeros((0, 3)), np.zeros(0, SAMPLE))))

    def check_installation(self) -> None:
        self.engine.check_installation()
        load_parts()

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

    def _commands(self, driving: DrivingScenario, times_s: Floats) -> Floats:
        return driving.commands(times_s, self.simulation.driver_sample_step_s)

    def _drive(self, run: Run) -> Drive:
        if isinstance(self.engine, ChronoVehicle):
            from scenarios.hmmwv import vehicle_engine

            return vehicle_engine.drive(self.engine, run)
        from scenarios.hmmwv import core_engine

        assert isinstance(self.engine, Core)
        return core_engine.drive(self.engine.chosen_solver, self.exact_joints, run)

    def _columns(self, commands: Floats, samples: Samples) -> Columns:
        return hmmwv_columns(commands, samples)

    def _notes(self, driving: DrivingScenario, end_reason: str) -> Json:
        return {
            "driver_entry_count": len(driving.table_times_s(self.simulation.driver_sample_step_s)),
            "tire_nominal_radius_m": dict.fromkeys(TIRES, TIRE_RADIUS_M),
        }
