"""Our own assembly of a wheeled vehicle, running."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from collect_base.rotations import heading
from collect_base.types import Floats, Json
from scenarios.multibody.assembly import Pose, frame, local_point, xyz
from scenarios.multibody.backends import Solver
from scenarios.multibody.stepper import Stepper
from scenarios.vehicles.body import corners_of
from scenarios.vehicles.powertrain.power import cruise
from scenarios.vehicles.running.core_world import MOST_LOADS, CoreWorld, load_n
from scenarios.vehicles.running.spares import built
from scenarios.vehicles.running.spawn import on_ice, resting_poses
from scenarios.vehicles.running.world import Setup
from scenarios.vehicles.wheeled.columns import TIRES, WheeledRow
from scenarios.vehicles.wheeled.files.parts import Build, Parts
from scenarios.vehicles.wheeled.layout import CORNERS
from scenarios.vehicles.wheeled.model import Model
from scenarios.vehicles.wheeled.step.memory import VehicleParameters, VehicleState, VehicleWork, new_vehicle
from scenarios.vehicles.wheeled.step.stages import take_steps
from scenarios.vehicles.wheeled.tires.tire import sag_m

_SETTLING_S = 3.0


class WheeledWorld(CoreWorld):
    def __init__(self, setup: Setup, solver: Solver, parts: Parts, build: Build) -> None:
        def assemble() -> tuple[Model, VehicleParameters, Stepper]:
            model = Model(parts, build)
            return model, new_vehicle(model, setup.step_s), model.stepper(setup.step_s, solver)

        own = built((WheeledDesign(solver, parts, build), setup.step_s), assemble)
        self.model, self.vehicle, self.state = own.model, own.vehicle, VehicleState()
        super().__init__(
            setup, WheeledRow, parts.body(parts.wheel_centres_m), own, take_steps, self.state, VehicleWork()
        )
        self.origin_m, self.wheel_centres_m = self.vehicle.origin_m, parts.wheel_centres_m

    @property
    def radii_m(self) -> Floats:
        """Of the front and the rear tires."""
        return np.array([tire.radius_m for tire in self.vehicle.tires[::2]])

    @property
    def sags_m(self) -> Floats:
        """Of the front and the rear pneumatic tires, under a quarter of the weight."""
        return np.array([sag_m(tire, self.model.weight_n / CORNERS) for tire in self.vehicle.tires[::2]])

    def spin_up(self, speed_mps: float) -> None:
        axles_radps, gears = speed_mps / (self.radii_m - self.sags_m / 3), self.model.parts.transmission.forward_ratios
        driveshaft_radps = float(self.vehicle.driveline.speed_weights @ axles_radps.repeat(2))
        cruise(self.state, self.vehicle.gearbox, len(gears), driveshaft_radps, self.tick * self.tick_s)
        self.model.spin(axles_radps)

    def lift_for_rigid_wheels_m(self, radius_m: float) -> float:
        return float((self.sags_m + radius_m - self.radii_m).max())

    def rest_in(self, poses: Sequence[Pose]) -> None:
        """It gets its body now. If that has no shape of its own, they say where its floor is."""
        model, (corners_m, friction) = self.model, self.model.build.shell
        super().rest_in(poses)
        centres_m = np.array([local_point(model.chassis, xyz(wheel.spindle.GetPos())) for wheel in model.wheels])
        body = model.parts.body(centres_m - self.origin_m)
        own_m = model.parts.hull_corners_m or corners_of(body.outline_m, "the box over its wheels")
        self._take_hull(body, corners_m or own_m, friction)

    def _running_gears_overlap_m(self, row: Any) -> float:
        most_n = MOST_LOADS * self.model.weight_n / CORNERS
        return (max(load_n(row[tire]) for tire in TIRES) - most_n) / self.vehicle.tires[0].stiffness_npm

    def clear_health(self) -> None:
        super().clear_health()
        self.state.largest_idler_gap_m = 0.0

    def notes(self) -> Json:
        return {"steering_idler_gap_m": float(self.state.largest_idler_gap_m)} | super().notes()


@dataclass(frozen=True)
class WheeledDesign:
    solver: Solver
    parts: Parts
    build: Build
    LEAD_IN_S: ClassVar[float] = 2.0

    def world(self, setup: Setup) -> WheeledWorld:
        return WheeledWorld(setup, self.solver, self.parts, self.build)

    def poses_at_rest(self) -> list[Pose]:
        return _poses_at_rest(self.for_settling())

    def check_stance(self) -> None:
        """Raises ValueError if it cannot stand, or if the body of its files then lies on the ground."""
        poses, world = self.poses_at_rest(), self.world(on_ice(0.0, self.parts.settling_step_s))
        world.rest_in(poses)
        if world.overlap_m() and not (self.build.shell.corners_m or self.build.payload.mass_kg):
            remedy = f"check the masses, springs and shocks of {self.parts.sheets.file.file}, or set scene.body"
            raise ValueError(f"the start cannot settle: the body lies on the ground; {remedy}")

    def for_settling(self) -> Self:
        build = Build(self.build.exact_joints, self.build.payload, self.build.tire_stiffness_scale)
        return type(self)(self.solver, self.parts, build)


@functools.lru_cache(maxsize=4)
def _poses_at_rest(design: WheeledDesign) -> list[Pose]:
    parts, build = design.parts, design.build
    world = design.world(on_ice(parts.lowest_m, parts.settling_step_s))
    _tilt_onto_both_axles(world)
    if build.payload.mass_kg:
        return resting_poses(world, _SETTLING_S)
    return resting_poses(world, _SETTLING_S, f"check the masses, springs and shocks of {parts.sheets.file.file}")


def _tilt_onto_both_axles(world: WheeledWorld) -> None:
    """One end of a design pose may be far above the ground, and soft springs would not survive the fall."""
    parts, centres_m = world.model.parts, world.wheel_centres_m[::2]
    front_m, rear_m = centres_m[:, 2] - world.radii_m
    if front_m != rear_m:
        rotation = heading(0.0, math.atan2(rear_m - front_m, parts.handling.wheelbase_m))
        lift_m = parts.lowest_m - (centres_m @ rotation[2] - world.radii_m).min()
        world.place(world.model.poses_in(frame((0, 0, 0))), frame((0, 0, lift_m), rotation))
