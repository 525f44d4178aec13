"""Our own M113, whose tracks are continuous bands, running."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from collect_base.types import Json
from scenarios.multibody.assembly import Pose
from scenarios.multibody.backends import Solver
from scenarios.multibody.stepper import Stepper
from scenarios.vehicles.powertrain.power import cruise
from scenarios.vehicles.running.core_world import MOST_LOADS, CoreWorld
from scenarios.vehicles.running.spares import built
from scenarios.vehicles.running.spawn import on_ice, resting_poses
from scenarios.vehicles.running.world import Setup
from scenarios.vehicles.tracked.columns import M113Row
from scenarios.vehicles.tracked.layout import SIDES
from scenarios.vehicles.tracked.memory import VehicleParameters, VehicleState, VehicleWork, new_vehicle
from scenarios.vehicles.tracked.model import Model
from scenarios.vehicles.tracked.parameters import BODY, Build, load_parts
from scenarios.vehicles.tracked.running_gear import new_band
from scenarios.vehicles.tracked.specification import BAND, VARIANTS
from scenarios.vehicles.tracked.step import take_steps

_SETTLING_S, _SETTLING_NMS = 16.0, 2200.0


class TrackedWorld(CoreWorld):
    def __init__(self, setup: Setup, solver: Solver, build: Build) -> None:
        def assemble() -> tuple[Model, VehicleParameters, Stepper]:
            model = Model(load_parts(), build.payload)
            return model, new_vehicle(model, build, setup.step_s), model.stepper(setup.step_s, solver)

        own = built((TrackedDesign(solver, build), id(load_parts()), setup.step_s), assemble)
        model = self.model = own.model
        self.vehicle, self.state = own.vehicle, VehicleState(band=new_band(model.parts))
        self._build, self._body = build, BODY._replace(rollover_deg=build.variant.rollover_deg)
        super().__init__(setup, M113Row, self._body, own, take_steps, self.state, VehicleWork())
        self.origin_m, self.wheel_centres_m = model.origin_m, model.wheel_centres_m

    def spin_up(self, speed_mps: float) -> None:
        drive, (_, transmission) = self.vehicle.drive, self.model.parts.powertrains[self._build.published]
        self.state.sprockets_radps[:] = sprocket_radps = speed_mps / drive.sprocket_radius_m
        gears, time_s = len(transmission.forward_ratios), self.tick * self.tick_s
        cruise(self.state, drive.gearbox, gears, drive.final_drive * sprocket_radps, time_s)

    def rest_in(self, poses: Sequence[Pose]) -> None:
        super().rest_in(poses)
        corners_m, friction = self._build.shell
        self._take_hull(self._body, corners_m or self.model.parts.hull_corners_m, friction)

    def _running_gears_overlap_m(self, row: Any) -> float:
        load_n = max(row["contact_left"]["load_n"], row["contact_right"]["load_n"])
        return (load_n - MOST_LOADS * self.model.weight_n / SIDES) / BAND.end_wheel_stiffness_npm

    def notes(self) -> Json:
        return {"settle_time_s": 0.0} | super().notes()


@dataclass(frozen=True)
class TrackedDesign:
    solver: Solver
    build: Build
    LEAD_IN_S: ClassVar[float] = 5.0

    def world(self, setup: Setup) -> TrackedWorld:
        return TrackedWorld(setup, self.solver, self.build)

    def poses_at_rest(self) -> list[Pose]:
        return _poses_at_rest(self.for_settling())

    def for_settling(self) -> Self:
        """Shock absorbers bring it to rest sooner."""
        variant = VARIANTS["corrected"]._replace(springs=self.build.variant.springs, shock_absorber_nms=_SETTLING_NMS)
        return type(self)(self.solver, Build(False, variant, payload=self.build.payload))


@functools.lru_cache(maxsize=4)
def _poses_at_rest(design: TrackedDesign) -> list[Pose]:
    parts = load_parts()
    return resting_poses(design.world(on_ice(parts.stations_m[0, 1] - parts.contact_radius_m)), _SETTLING_S)
