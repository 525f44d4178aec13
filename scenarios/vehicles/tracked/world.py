"""Our own M113, whose tracks are continuous bands, running."""

import functools
from dataclasses import dataclass
from typing import ClassVar, Self

from collect_base.types import Json
from scenarios.multibody.assembly import Pose
from scenarios.multibody.backends import Solver
from scenarios.multibody.masses import Payload
from scenarios.vehicles.running.core_world import CoreWorld, Machine
from scenarios.vehicles.running.spawn import on_ice, resting_poses
from scenarios.vehicles.running.world import Setup
from scenarios.vehicles.tracked.columns import M113Row
from scenarios.vehicles.tracked.model import Model
from scenarios.vehicles.tracked.parameters import BODY, Losses, load_parts
from scenarios.vehicles.tracked.running_gear import new_band
from scenarios.vehicles.tracked.step import VehicleState, VehicleWork, new_vehicle, take_steps

# Its hull rocks for long.
_SETTLING_S = 30.0


class TrackedWorld(CoreWorld):
    def __init__(self, setup: Setup, solver: Solver, losses: Losses, payload: Payload) -> None:
        model = self._model = Model(load_parts(), payload)
        vehicle, state = new_vehicle(model, losses, setup.step_s), VehicleState(band=new_band(model.parts))
        stepper = model.stepper(setup.step_s, solver)
        machine = Machine(vehicle, state, VehicleWork(), stepper.exchange, stepper.call)
        super().__init__(setup, M113Row, BODY, model, stepper, take_steps, machine)
        self.origin_m, self.wheel_centres_m = model.origin_m, model.wheel_centres_m

    def spin_up(self, speed_mps: float) -> None:
        self._model.spin(speed_mps)

    def notes(self) -> Json:
        return {"settle_time_s": 0.0} | super().notes()


@dataclass(frozen=True)
class TrackedDesign:
    solver: Solver
    losses: Losses
    payload: Payload
    LEAD_IN_S: ClassVar[float] = 5.0

    def world(self, setup: Setup) -> TrackedWorld:
        return TrackedWorld(setup, self.solver, self.losses, self.payload)

    def poses_at_rest(self) -> list[Pose]:
        return _poses_at_rest(self.for_settling())

    def for_settling(self) -> Self:
        return type(self)(self.solver, Losses(True, 0.0, 0.0), self.payload)


@functools.lru_cache(maxsize=4)
def _poses_at_rest(design: TrackedDesign) -> list[Pose]:
    parts = load_parts()
    return resting_poses(design.world(on_ice(parts.stations_m[0, 1] - parts.contact_radius_m)), _SETTLING_S)
