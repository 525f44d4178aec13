"""The M113, as a driving scene's vehicle."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from collect_base.types import Floats, Json
from drivers.scenario import DrivingScenario
from scenarios.health.audit import Propulsion
from scenarios.health.endings import FALSE_STARTS, NON_FINITE, OUT_OF_BOUNDS
from scenarios.multibody.backends import Backend, ChronoVehicle, Core, Solver
from scenarios.multibody.masses import Payload
from scenarios.scene import Episode, Progress, Simulation
from scenarios.vehicles.body import Body
from scenarios.vehicles.tracked.columns import COLUMNS
from scenarios.vehicles.tracked.parameters import BODY, ENGINE_POWER_W, Losses, load_parts
from scenarios.vehicles.vehicle import Vehicle
from terrain import Terrain

if TYPE_CHECKING:  # they load numba
    from scenarios.vehicles.running.core_world import Design
    from scenarios.vehicles.running.world import Setup, VehicleWorld

# From traces of Chrono's shoe-by-shoe track, with benchmarks/identify_tracks.py
IDENTIFIED = Losses(coulomb_skid=False, rolling_resistance_nspm=800.0, turning_resistance_nms=27_500.0)
_MASS_KG = 11_395.0
AUDIT_BOUNDS = BODY, Propulsion(ENGINE_POWER_W / _MASS_KG, tuple(COLUMNS.spins.values()), 80.0 / _MASS_KG)


@dataclass(frozen=True)
class TrackedVehicle(Vehicle):
    losses: Losses
    payload: Payload
    COLUMNS = COLUMNS
    INDEX_KEYS = "diverged", "diverge_reason"

    @property
    def largest_steps_s(self) -> Mapping[str, float]:
        return {Core.NAME: 0.005, ChronoVehicle.NAME: 0.0005}

    @property
    def fastest_start_mps(self) -> float:
        return 9.0

    @property
    def audit_bounds(self) -> tuple[Body, Propulsion]:
        return AUDIT_BOUNDS

    def only_on_core(self, terrain: Terrain) -> Iterator[str]:
        if self.payload.mass_kg:
            yield "payload_kg changes our assembly only; leave it out"
        if self.losses != IDENTIFIED:
            yield "skid and the resistances belong to our band track; leave them out"

    def check_installation(self, backend: Backend) -> None:
        load_parts()

    def data_files(self) -> Iterable[str]:
        return load_parts().files

    def commands(self, driving: DrivingScenario, times_s: Floats, sample_step_s: float) -> Floats:
        """Unlike a wheeled vehicle's, they are held from one sample to the next."""
        return driving.commands(times_s, sample_step_s, interpolate=False)

    def design(self, solver: Solver) -> "Design":
        from scenarios.vehicles.tracked.world import TrackedDesign

        return TrackedDesign(solver, self.losses, self.payload)

    def chronos_world(self, backend: ChronoVehicle, setup: "Setup", progress: Progress) -> "VehicleWorld":
        from scenarios.vehicles.tracked.chrono_vehicle_world import ShoeByShoeWorld

        return ShoeByShoeWorld(setup, backend, progress)

    def notes(self, driving: DrivingScenario, simulation: Simulation, episode: Episode) -> Json:
        end_reason = episode.end_reason
        diverged = end_reason in (*FALSE_STARTS, OUT_OF_BOUNDS)
        return {
            "record_step_s": simulation.record_step_s,
            "step_size_s": simulation.step_size_s,
            "diverged": diverged,
            "diverge_reason": {NON_FINITE: "non_finite_state"}.get(end_reason, end_reason) if diverged else None,
        }

    def published_config(self) -> Json:
        return {}
