"""SPH soil: what goes with it, and the published sidecar's summaries."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from collect_base.types import Floats, Json
from scenarios.health.endings import OUT_OF_BOUNDS
from scenarios.multibody.installation import vehicle_data_file
from scenarios.scene import Episode, Progress, Simulation
from scenarios.vehicles.footing.footing import SOIL_NEEDS_CORE, Footing
from scenarios.vehicles.vehicle import Vehicle
from scenarios.vehicles.wheeled.columns import TIRES
from terrain import Crm, Ground

if TYPE_CHECKING:  # they load numba
    from scenarios.vehicles.running.core_world import CoreWorld, Design
    from scenarios.vehicles.running.world import Setup


@dataclass(frozen=True)
class SphSoil(Footing):
    terrain: Crm
    INDEX_KEYS = ("terminated_near_boundary",)

    def only_on_core(self) -> Iterator[str]:
        yield SOIL_NEEDS_CORE

    def soils(self, ground: Ground) -> NDArray[np.int8]:
        return np.zeros((1, 1), np.int8)

    def check(self, vehicle: Vehicle, simulation: Simulation) -> None:
        vehicle.check_soil(self.terrain)
        if simulation.step_size_s > (largest_s := self.terrain.most_substeps * self.terrain.largest_step_s):
            raise ValueError(
                f"simulation.step_size_s={simulation.step_size_s} is too large for this soil and spacing; the largest "
                f"stable step is {largest_s:g}, and it must divide simulation.record_step_s"
            )

    def data_files(self, vehicle: Vehicle) -> Iterable[str]:
        if mesh := vehicle.rigid_wheels(self.terrain).tire.mesh:
            vehicle_data_file(mesh)
        return filter(None, [mesh])

    def published_config(self, of_vehicle: Json) -> Json:
        config = super().published_config(of_vehicle)
        config["vehicle"]["tire_model"], config["logging"]["tire_force_source"] = "RIGID_MESH", "crm_fsi"
        return config

    def start(self, vehicle: Vehicle, design: "Design", setup: "Setup", progress: Progress) -> "CoreWorld":
        from scenarios.vehicles.footing.sph_starts import start_world

        return start_world(design, vehicle.rigid_wheels(self.terrain), self.terrain, setup, progress)

    def notes(self, scenario: Json, world: Any, episode: Episode) -> Json:
        soil, (x_m, y_m, z_m) = self.terrain, world.position_m()
        # A map that is smaller than the bed draws the bounds in, so that the guard is always a margin inside them.
        half_x_m, half_y_m = (round(limit_m + soil.boundary_margin_m, 9) for limit_m in world.setup.ground.limits_m)
        exited = episode.end_reason == OUT_OF_BOUNDS
        distance_m = min(half_x_m - abs(x_m), half_y_m - abs(y_m))
        exit_place = {"x_m": x_m, "y_m": y_m, "z_m": z_m, "distance_to_boundary_m": distance_m}
        return {
            "driver": scenario["driver"],
            "tire_nominal_radius_m": dict.fromkeys(TIRES, world.setup.support.wheels.tire.radius_m),
            "terrain_type": "crm",
            "tire_force_source": "crm_fsi",
            "crm_particles": math.prod(soil.lattice),
            "crm_boundary_bce_markers": soil.boundary_markers,
            **_summaries(episode.columns, world.assembly.weight_n),
            "terrain_bounds_m": {"min_x_m": -half_x_m, "max_x_m": half_x_m, "min_y_m": -half_y_m, "max_y_m": half_y_m},
            "boundary_margin_m": soil.boundary_margin_m,
            "terminated_near_boundary": exited,
            "boundary_exit_time_s": episode.simulated_s if exited else None,
            "boundary_exit_pos": exit_place if exited else None,
            **world.setup.ground.notes,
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
