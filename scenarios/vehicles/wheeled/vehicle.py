"""A wheeled vehicle, as a driving scene's vehicle."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from collect_base.types import Floats, Json
from drivers.policy import Policy
from drivers.scenario import DrivingScenario
from drivers.suiting import suited
from scenarios.health.audit import Propulsion
from scenarios.multibody.backends import Backend, ChronoVehicle, Core, Solver
from scenarios.multibody.masses import NO_PAYLOAD, Payload
from scenarios.scene import Episode, Progress, Simulation
from scenarios.vehicles.actuation import Actuation
from scenarios.vehicles.body import Body, RigidWheels, Shell, core_of
from scenarios.vehicles.vehicle import Vehicle
from scenarios.vehicles.wheeled.columns import COLUMNS, TIRES
from scenarios.vehicles.wheeled.conventions import Conventions
from scenarios.vehicles.wheeled.figure import WheeledFigure
from scenarios.vehicles.wheeled.files import survey
from scenarios.vehicles.wheeled.files.choice import VehicleFiles
from scenarios.vehicles.wheeled.files.hmmwv_overlay import RIGID_TIRE
from scenarios.vehicles.wheeled.files.parts import Build, Parts
from scenarios.vehicles.wheeled.files.performance import performance_of
from scenarios.vehicles.wheeled.files.shell import shell_meshes
from scenarios.vehicles.wheeled.layout import CORNERS, SPINDLE
from terrain import Crm, Terrain

if TYPE_CHECKING:  # they load numba
    from scenarios.vehicles.running.world import Setup, VehicleWorld
    from scenarios.vehicles.wheeled.world import WheeledDesign

AS_IN_CHRONO: Json = {"exact_joints": False, "drive_reaction": False, "shift_time_s": 0.0, "drag_area_m2": 0.0}
_FASTEST_START_MPS = 30.0
_LIKE_TIRES_M = 0.08


@dataclass(frozen=True)
class WheeledVehicle(Vehicle):
    """`published` is as in `Parts`. The payload's place in `build` is as the `conventions` have it."""

    files: VehicleFiles
    published: bool
    build: Build
    conventions: Conventions
    reverse: bool = False
    COLUMNS = COLUMNS

    @property
    def parts(self) -> Parts:
        """This reads the files."""
        return self.files.published_parts if self.published else self.files.parts

    @property
    def largest_steps_s(self) -> Mapping[str, float]:
        return {Core.NAME: self.conventions.largest_step_s, ChronoVehicle.NAME: 0.002}

    @property
    def fastest_start_mps(self) -> float:
        fixed_mps = self.conventions.fastest_start_mps
        return fixed_mps or min(round(0.9 * self.parts.handling.top_speed_mps, 1), _FASTEST_START_MPS)

    @property
    def audit_bounds(self) -> tuple[Body | None, Propulsion]:
        body, otherwise = self.conventions.audit_bounds
        core = core_of(body) if body and self.build.shell == Shell() else None
        return core, otherwise if self.published else self.files.propulsion

    def only_on_core(self, terrain: Terrain) -> Iterator[str]:
        if self.build.exact_joints or not self.published:
            yield "Chrono::Vehicle has no exact_joints; leave that and physics=corrected out"
        own = self.build._asdict() | self.build.actuation._asdict() | {"payload_kg": self.build.payload.mass_kg}
        for key, chronos in {
            "payload_kg": 0,
            "tire_stiffness_scale": 1,
            **AS_IN_CHRONO,
            **Actuation()._asdict(),
        }.items():
            if own[key] != chronos:
                yield f"{key} changes our assembly only; leave it out"
        if self.build.locked or self.build.shell.friction != Shell().friction:
            yield "lock_differentials and body change our assembly only; leave them out"
        if not 0.1 <= terrain.friction <= 1:
            yield f"Chrono::Vehicle's tire would silently clamp terrain.friction={terrain.friction}; choose 0.1 to 1"

    def check_clock(self, simulation: Simulation) -> None:
        self.build.actuation.check_step(simulation.step_size_s)

    def check_installation(self, backend: Backend) -> None:
        """Other files or a payload may make a vehicle that cannot be built, or cannot stand."""
        self.parts.locks(self.build.locked)
        if any(corner.tire.is_rigid for corner in self.parts.corners):
            backend.refuse(["its rigid tires would need Chrono's collision system; choose a TMeasy tire"])
        if isinstance(backend, Core) and (self.build.payload.mass_kg or not self.files.is_plain):
            self.design(backend.chosen_solver).check_stance()
            for unread in survey.unread_keys(self.parts):
                logging.getLogger(__name__).warning(unread)

    def check_soil(self, soil: Crm) -> None:
        if self.build.tire_stiffness_scale != 1:
            raise ValueError("the tires are rigid on soil; leave tire_stiffness_scale out")
        if self.files.name == "hmmwv":
            soil.check_wheel(RIGID_TIRE.radius_m, RIGID_TIRE.width_m)
        elif soil.method == "chrono":
            raise ValueError(
                "the published soil method is the HMMWV's; leave physics=published out, or add resolution=medium"
            )

    def rigid_wheels(self, soil: Crm) -> RigidWheels:
        tire, front, rear = self.parts.rigid_tire, self.parts.corners[0].tire, self.parts.corners[2].tire
        soil.check_wheel(tire.radius_m, tire.width_m)
        if max(2 * abs(front.radius_m - rear.radius_m), abs(front.width_m - rear.width_m)) > _LIKE_TIRES_M:
            raise ValueError(
                f"on SPH soil all tires have one size, and these differ by more than {_LIKE_TIRES_M:g} m; "
                "set vehicle.rear_tire to one like the front's, or use terrain=scm"
            )
        return RigidWheels(tire, range(SPINDLE, SPINDLE + CORNERS))

    def data_files(self) -> Iterable[str]:
        parts = self.parts
        meshes = shell_meshes(parts.files, parts.chassis_sheet) if self.files.is_plain else ()
        return {*parts.files.of_chrono, *(each.name for each in meshes if each.name)}

    def assets(self) -> dict[str, Callable[[], bytes]]:
        return self.files.assets()

    def survey_lines(self, terrain: Terrain, only_planning: bool) -> list[str]:
        if not self.conventions.adapts or (self.files.is_plain and only_planning):
            return []
        line = f"{self.files.label()}: {survey.summary(self.parts, terrain.friction)}"
        if self.files.is_plain:
            return [line]
        return [line, *survey.origins(self.parts), *[survey.NO_SHAPE] * (not self._has_a_shape)]

    def commands(self, driving: DrivingScenario, times_s: Floats, sample_step_s: float) -> Floats:
        return driving.commands(times_s, sample_step_s, reverse=self.reverse)

    def suited_policy(self, policy: Policy) -> Policy:
        return policy.suited_to(self.parts.handling) if self.conventions.adapts else policy

    def suited_commands(self, commands: Floats, step_s: float, speed_mps: float) -> Floats:
        """To the vehicle as it comes, so that no other key changes a manoeuvre."""
        if self.files.name == "hmmwv":
            return commands
        return suited(commands, step_s, performance_of(self.files.parts, self.files.drag_area_m2), speed_mps)

    def figure(self) -> WheeledFigure:
        return WheeledFigure(self.parts, self.build.shell.corners_m or ())

    def design(self, solver: Solver) -> "WheeledDesign":
        from scenarios.vehicles.wheeled.world import WheeledDesign

        return WheeledDesign(solver, self.parts, self.build._replace(payload=self._payload))

    def chronos_world(self, backend: ChronoVehicle, setup: "Setup", progress: Progress) -> "VehicleWorld":
        from scenarios.vehicles.wheeled.chrono_vehicle_world import start_on_chrono_vehicle

        dropped_z_m = 0.0 if self.conventions.in_reference_frame else self.parts.lowest_m
        return start_on_chrono_vehicle(setup, backend, self.parts, dropped_z_m)

    def notes(self, driving: DrivingScenario, simulation: Simulation, episode: Episode) -> Json:
        radii_m = {tire: corner.tire.radius_m for tire, corner in zip(TIRES, self.parts.corners, strict=True)}
        entries = len(driving.table_times_s(simulation.driver_sample_step_s))
        return {"driver_entry_count": entries, "tire_nominal_radius_m": radii_m}

    def published_config(self) -> Json:
        return {
            "vehicle": {"model": self.files.name, **self.conventions.published_keys, "tire_model": "TMEASY"},
            "logging": {"include_tire_channels": True},
        }

    @property
    def _has_a_shape(self) -> bool:
        return bool(self.build.shell.corners_m or self.parts.hull_corners_m)

    @property
    def _payload(self) -> Payload:
        """In the chassis reference frame."""
        mass_kg, place_m = self.build.payload
        if not mass_kg or self.conventions.in_reference_frame:
            return self.build.payload if mass_kg else NO_PAYLOAD
        x_m, y_m, z_m = (self.parts.chassis_masses.combined()[1] + place_m).tolist()
        return Payload(mass_kg, (x_m, y_m, z_m))
