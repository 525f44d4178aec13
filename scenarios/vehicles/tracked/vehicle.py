"""The M113, as a driving scene's vehicle."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from collect_base.types import Floats, Json
from drivers.scenario import DrivingScenario
from scenarios.health.audit import Propulsion
from scenarios.health.endings import FALSE_STARTS, NON_FINITE, OUT_OF_BOUNDS
from scenarios.multibody.backends import Backend, ChronoVehicle, Core, Solver
from scenarios.scene import Episode, Progress, Simulation
from scenarios.vehicles.actuation import Actuation
from scenarios.vehicles.body import Body, Shell, core_of
from scenarios.vehicles.tracked.columns import COLUMNS
from scenarios.vehicles.tracked.figure import TrackedFigure
from scenarios.vehicles.tracked.parameters import BODY, Build, load_parts
from scenarios.vehicles.tracked.specification import DATA, REFERENCE_SKID, VARIANTS
from scenarios.vehicles.vehicle import Vehicle
from terrain import Terrain

if TYPE_CHECKING:  # they load numba
    from scenarios.vehicles.running.core_world import Design
    from scenarios.vehicles.running.world import Setup, VehicleWorld

_MASS_KG = 11_395.0
# The published engine is the stronger, since it has no losses.
AUDIT_BOUNDS = (
    BODY,
    Propulsion(DATA["published"]["engine_power_w"] / _MASS_KG, tuple(COLUMNS.spins.values()), 80.0 / _MASS_KG),
)


@dataclass(frozen=True)
class TrackedVehicle(Vehicle):
    build: Build
    reverse: bool = False
    COLUMNS = COLUMNS
    INDEX_KEYS = "diverged", "diverge_reason"

    @property
    def largest_steps_s(self) -> Mapping[str, float]:
        return {Core.NAME: 0.005, ChronoVehicle.NAME: 0.0005}

    @property
    def fastest_start_mps(self) -> float:
        return self.build.variant.fastest_start_mps

    @property
    def audit_bounds(self) -> tuple[Body | None, Propulsion]:
        body, propulsion = AUDIT_BOUNDS
        return core_of(body) if self.build.shell == Shell() else None, propulsion

    def only_on_core(self, terrain: Terrain) -> Iterator[str]:
        build = self.build
        if not build.published:
            yield "Chrono::Vehicle's M113 is the published one; leave physics=corrected out"
        if build.payload.mass_kg:
            yield "payload_kg changes our assembly only; leave it out"
        if (build.variant, build.skid) != (VARIANTS["published"], REFERENCE_SKID):
            yield "skid, drag, shifts and the resistances belong to our band track; leave them out"
        if self.reverse or build.actuation != Actuation() or build.shell != Shell():
            yield "reverse, body and the actuators change our assembly only; leave them out"

    def check_clock(self, simulation: Simulation) -> None:
        self.build.actuation.check_step(simulation.step_size_s)

    def check_installation(self, backend: Backend) -> None:
        load_parts()

    def data_files(self) -> Iterable[str]:
        return load_parts().files

    def commands(self, driving: DrivingScenario, times_s: Floats, sample_step_s: float) -> Floats:
        """Unlike a wheeled vehicle's, they are held from one sample to the next."""
        return driving.commands(times_s, sample_step_s, interpolate=False, reverse=self.reverse)

    def figure(self) -> TrackedFigure:
        return TrackedFigure(self.build.shell.corners_m or ())

    def design(self, solver: Solver) -> "Design":
        from scenarios.vehicles.tracked.world import TrackedDesign

        return TrackedDesign(solver, self.build)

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
