"""Our own assembly of the HMMWV, running."""

import functools

import numpy as np

from collect_base.types import Floats, Json, Structured
from drivers.start import Start
from scenarios.health.statuses import RUNNING
from scenarios.hmmwv.columns import HmmwvRow
from scenarios.hmmwv.forces import SHIFTED, take_steps
from scenarios.hmmwv.model import Model
from scenarios.hmmwv.parameters import BODY, Build, load_parts
from scenarios.hmmwv.vehicle import VehicleState, VehicleWork, new_vehicle
from scenarios.multibody.assembly import Pose
from scenarios.multibody.backends import Solver
from scenarios.scene import Progress
from scenarios.vehicles.core_world import CoreWorld
from scenarios.vehicles.spawn import on_ice, resting_poses, spawn
from scenarios.vehicles.world import Setup

_SETTLING_S = 3.0
_LEAD_IN_S = 2.0


class HmmwvWorld(CoreWorld):
    """It is made in its design pose."""

    def __init__(self, setup: Setup, solver: Solver, build: Build, soil_depth_m: float | None = None) -> None:
        self.model = Model(load_parts(), build)
        self.vehicle, self.state, self.work = new_vehicle(self.model, soil_depth_m), VehicleState(), VehicleWork()
        stepper, records = self.model.stepper(setup.step_s, solver), (self.vehicle, self.state, self.work)
        super().__init__(setup, HmmwvRow, BODY, self.model, stepper, take_steps, records)
        self.origin_m, self.wheel_centres_m = self.vehicle.origin_m, self.model.parts.wheel_centres_m

    @property
    def sag_m(self) -> float:
        """Of the pneumatic tires, under the vehicle's weight."""
        return self.model.weight_n / len(self.wheel_centres_m) / self.vehicle.tire.stiffness_npm

    def spin_up(self, speed_mps: float) -> None:
        wheel_radps = speed_mps / (self.vehicle.tire.radius_m - self.sag_m / 3)
        turbine_radps = wheel_radps * self.vehicle.driveline.turbine_weights_by_gear.sum(axis=1)
        # Where two gears would both hold, the one that is further from shifting to the other
        powertrain = self.vehicle.powertrain
        too_fast = turbine_radps[:-1] * turbine_radps[1:] > powertrain.upshift_radps * powertrain.downshift_radps
        self.state.gear, self.state.shift_time_s = int(np.sum(too_fast)), self.tick * self.tick_s
        self.model.spin(wheel_radps, self.state.gear)
        self._apply_state()

    def clear_health(self) -> None:
        super().clear_health()
        self.state.largest_idler_gap_m = 0.0

    def notes(self) -> Json:
        return {"steering_idler_gap_m": float(self.state.largest_idler_gap_m)} | super().notes()

    def _apply_state(self) -> None:
        self.model.select_gear(self.state.gear)
        self.stepper.read_gears()

    def _take_steps(self, commands: Floats, only_look: bool, rows: Structured) -> tuple[int, int, int]:
        step, taken, status = super()._take_steps(commands, only_look, rows)
        if status != SHIFTED or only_look:
            return step, taken, status
        self._apply_state()
        self.stepper.step()
        return step + 1, taken, RUNNING


def start_world(setup: Setup, solver: Solver, build: Build, start: Start | None, progress: Progress) -> HmmwvWorld:
    world = HmmwvWorld(setup, solver, build)
    spawn(world, poses_at_rest(solver, build), start, _LEAD_IN_S, progress)
    return world


@functools.lru_cache(maxsize=4)
def poses_at_rest(solver: Solver, build: Build) -> list[Pose]:
    parts = load_parts()
    ground_m = parts.wheel_centres_m[0, 2] - parts.tire["Design"]["Unloaded Radius [m]"]
    return resting_poses(HmmwvWorld(on_ice(ground_m), solver, build), _SETTLING_S)
