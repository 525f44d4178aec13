"""Our own M113, whose tracks are continuous bands, running."""

import functools

from drivers.start import Start
from scenarios.m113.columns import M113Row
from scenarios.m113.forces import VehicleState, VehicleWork, new_vehicle, take_steps
from scenarios.m113.model import Model
from scenarios.m113.parameters import BODY, Losses, load_parts
from scenarios.m113.running_gear import new_band
from scenarios.multibody.assembly import Pose
from scenarios.multibody.backends import Solver
from scenarios.multibody.masses import Payload
from scenarios.scene import Progress
from scenarios.vehicles.core_world import CoreWorld
from scenarios.vehicles.spawn import on_ice, resting_poses, spawn
from scenarios.vehicles.world import Setup

# Its hull rocks for long.
_SETTLING_S, _LEAD_IN_S = 30.0, 5.0


class M113World(CoreWorld):
    """It is made in its design pose."""

    def __init__(self, setup: Setup, solver: Solver, losses: Losses, payload: Payload) -> None:
        model = self._model = Model(load_parts(), payload)
        records = new_vehicle(model, losses, setup.step_s), VehicleState(band=new_band(model.parts)), VehicleWork()
        super().__init__(setup, M113Row, BODY, model, model.stepper(setup.step_s, solver), take_steps, records)
        self.origin_m, self.wheel_centres_m = model.origin_m, model.wheel_centres_m

    def spin_up(self, speed_mps: float) -> None:
        self._model.spin(speed_mps)


def start_world(
    setup: Setup, solver: Solver, losses: Losses, payload: Payload, start: Start | None, progress: Progress
) -> M113World:
    world = M113World(setup, solver, losses, payload)
    spawn(world, _poses_at_rest(solver, payload), start, _LEAD_IN_S, progress)
    return world


@functools.lru_cache(maxsize=4)
def _poses_at_rest(solver: Solver, payload: Payload) -> list[Pose]:
    parts = load_parts()
    setup = on_ice(parts.stations_m[0, 1] - parts.contact_radius_m)
    return resting_poses(M113World(setup, solver, Losses(True, 0.0, 0.0), payload), _SETTLING_S)
