"""A wheeled vehicle on deformable soil: its checks, and the published sidecar's summaries."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from collect_base.types import Floats, Json
from drivers.start import Start
from scenarios.health.endings import OUT_OF_BOUNDS
from scenarios.multibody.backends import Core
from scenarios.multibody.installation import vehicle_data_file
from scenarios.scene import Episode, Progress, Scene
from scenarios.wheeled.base_scene import OnWheels
from scenarios.wheeled.columns import TIRES
from scenarios.wheeled.parts import RigidTire
from terrain import Crm

if TYPE_CHECKING:  # it loads numba
    from scenarios.vehicles.world import Setup, VehicleWorld


class OnSoil(OnWheels):
    """It has no fields, and goes before a vehicle's scene among the bases."""

    _ON_SOIL = True
    index_keys: ClassVar[tuple[str, ...]] = (*Scene.index_keys, "terminated_near_boundary")

    def __post_init__(self) -> None:
        if not isinstance(self.engine, Core):
            raise ValueError("our soil is coupled to our own vehicle only; use engine=core")
        super().__post_init__()
        if self.tire_stiffness_scale != 1:
            raise ValueError("the tires are rigid on soil; leave tire_stiffness_scale out")
        if self.simulation.step_size_s > self._soil.largest_step_s:
            raise ValueError(
                f"simulation.step_size_s={self.simulation.step_size_s} is too large for this soil and spacing; "
                f"the largest stable step is {self._soil.largest_step_s:g}, and it must divide simulation.record_step_s"
            )

    def check_installation(self) -> None:
        super().check_installation()
        if mesh := self._vehicle_parts.rigid_tire.mesh:
            vehicle_data_file(mesh)

    def data_files(self) -> Iterable[str]:
        return {*super().data_files(), *filter(None, [self._vehicle_parts.rigid_tire.mesh])}

    def published_config(self) -> Json:
        config = super().published_config()
        config["vehicle"]["tire_model"], config["logging"]["tire_force_source"] = "RIGID_MESH", "crm_fsi"
        return config

    @property
    def _soil(self) -> Crm:
        assert isinstance(self.terrain, Crm)
        return self.terrain

    def _check_tire(self, tire: RigidTire) -> None:
        for key, size_m in (("active_length_m", 2 * tire.radius_m), ("active_width_m", tire.width_m)):
            if getattr(self._soil, key) < (least_m := round(size_m + 4 * self._soil.spacing_m, 3)):
                raise ValueError(f"terrain.{key} would let a tire touch frozen soil; use {least_m} or more")

    def _start(self, setup: "Setup", start: Start | None, progress: Progress) -> "VehicleWorld":
        from scenarios.wheeled.soil_world import start_world

        assert isinstance(self.engine, Core)
        return start_world(
            setup, self.engine.chosen_solver, self._vehicle_parts, self._build, self._soil, start, progress
        )

    def _notes(self, scenario: Json, world: Any, episode: Episode) -> Json:
        soil, (x_m, y_m, z_m) = self._soil, world.position_m()
        # A map that is smaller than the bed draws the bounds in, so that the guard is always a margin inside them.
        half_x_m, half_y_m = (round(limit_m + soil.boundary_margin_m, 9) for limit_m in world.setup.ground.limits_m)
        exited = episode.end_reason == OUT_OF_BOUNDS
        distance_m = min(half_x_m - abs(x_m), half_y_m - abs(y_m))
        exit_place = {"x_m": x_m, "y_m": y_m, "z_m": z_m, "distance_to_boundary_m": distance_m}
        return {
            "driver_entry_count": self._table_entries(scenario),
            "driver": scenario["driver"],
            "tire_nominal_radius_m": dict.fromkeys(TIRES, self._vehicle_parts.rigid_tire.radius_m),
            "terrain_type": "crm",
            "tire_force_source": "crm_fsi",
            "crm_particles": math.prod(soil.lattice),
            "crm_boundary_bce_markers": soil.boundary_markers,
            **_summaries(episode.columns, world.model.weight_n),
            "terrain_bounds_m": {"min_x_m": -half_x_m, "max_x_m": half_x_m, "min_y_m": -half_y_m, "max_y_m": half_y_m},
            "boundary_margin_m": soil.boundary_margin_m,
            "terminated_near_boundary": exited,
            "boundary_exit_time_s": episode.simulated_s if exited else None,
            "boundary_exit_pos": exit_place if exited else None,
        }


def _summaries(columns: Mapping[str, Floats], weight_n: float) -> Json:
    """Both are null if there are no rows."""
    if not len(columns["time_s"]):
        return {"crm_force_summary": None, "crm_pose_summary": None}
    times_s, x_m, y_m, z_m = (columns[name] for name in ("time_s", "pos_x_m", "pos_y_m", "pos_z_m"))

    def mean_n(force: str, window: NDArray[np.bool_]) -> float:
        total_n = np.sum([columns[f"{tire}_force_wheel_{force}_n"] for tire in TIRES], axis=0)
        return float((total_n[window] if window.any() else total_n).mean())

    pose = {
        "min_pos_z_m": z_m.min(),
        "min_pos_x_m": x_m.min(),
        "max_pos_x_m": x_m.max(),
        "max_abs_y_m": np.abs(y_m).max(),
        "min_pos_y_m": y_m.min(),
        "max_pos_y_m": y_m.max(),
        "final_pos_x_m": x_m[-1],
        "final_pos_y_m": y_m[-1],
        "final_speed_mps": columns["speed_mps"][-1],
    }
    return {
        "crm_force_summary": {
            "mean_sum_fz_n": mean_n("fz", (times_s >= 0.2) & (times_s <= 0.6)),
            "mean_powered_fx_n": mean_n("fx", times_s >= 1.2),
            "weight_n": weight_n,
        },
        "crm_pose_summary": {key: float(value) for key, value in pose.items()},
    }
