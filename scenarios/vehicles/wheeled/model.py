"""A vehicle's bodies, joints and shafts as a Chrono system, assembled with its reference frame at the origin."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pychrono as chrono

from collect_base.types import Floats
from scenarios.multibody.assembly import Assembly
from scenarios.multibody.backends import Solver
from scenarios.multibody.stepper import Exchanged, Stepper
from scenarios.multibody.steppers import new_stepper
from scenarios.vehicles.wheeled.files.parts import Build, Corner, Parts
from scenarios.vehicles.wheeled.layout import MOST_BODIES
from scenarios.vehicles.wheeled.templates.drivelines import Shafts

# A shaft needs some inertia. This is 0.003% of the HMMWV's in pitch.
_CARRIER_INERTIA_KGM2 = 0.1


class Wheel(NamedTuple):
    spindle: Any
    carrier: Any
    arm: Any
    axle: Any


@contextmanager
def _sound_geometry(file: str) -> Iterator[None]:
    try:
        with np.errstate(invalid="raise", divide="raise"):
            yield
    except FloatingPointError:
        raise ValueError(f"{file} has points that coincide, or axes that are parallel; move them apart") from None


class Model(Assembly):
    """Chrono 10's idler joint and bevel gear each put a false torque on the chassis, and the idler joint opens above
    a yaw rate of 0.8 rad/s. Without `exact_joints` it has both errors, as the published data does (docs/fidelity.md).
    """

    def __init__(self, parts: Parts, build: Build) -> None:
        super().__init__()
        self.parts, self.build = parts, build
        self.chassis, self.steering = self._add_chassis(), chrono.ChFunctionSetpoint()
        with _sound_geometry(parts.steering.sheet.file):
            self.steering_link = parts.steering.build(self, self.chassis, self.steering, build.exact_joints)
        self.wheels = [self._add_corner(corner) for corner in parts.corners]
        self.bars = {
            axle: bar.build(self, self.chassis, [wheel.arm for wheel in self.wheels[2 * axle : 2 * axle + 2]])
            for axle, bar in parts.bars.items()
        }
        self._turns_per_axle_turn: list[tuple[Any, Floats]] = []
        self._driveshaft = self._add_driveline(parts.driveline.shafts) if parts.driveline.shafts else self.shaft(1.0)
        # The rows of `layout` come first.
        spindles, carriers, arms, _ = zip(*self.wheels, strict=True)
        named = [self.chassis, *spindles, *carriers, *arms, self.steering_link]
        self.exchanged_bodies = list({id(body): body for body in named + self.bodies}.values())

    def row_of(self, body: Any) -> int:
        return [id(each) for each in self.exchanged_bodies].index(id(body))

    def stepper(self, step_s: float, solver: Solver) -> Stepper:
        parts = Exchanged(self.exchanged_bodies, [self._driveshaft], [self.steering], self.chassis, MOST_BODIES)
        return new_stepper(self, parts, step_s, solver)

    def spin(self, axles_radps: Floats) -> None:
        """Turn the front and the rear wheels, and with them every shaft up to the driveshaft."""
        for wheel, wheel_radps in zip(self.wheels, axles_radps.repeat(2).tolist(), strict=True):
            wheel.spindle.SetAngVelLocal(chrono.ChVector3d(0, wheel_radps, 0))
            wheel.axle.SetPosDt(-wheel_radps)
        for shaft, turns in self._turns_per_axle_turn:
            shaft.SetPosDt(sum(turns * axles_radps))

    def _add_chassis(self) -> Any:
        """A brake's shaft pitches with it, and the blocks of engine and gearbox roll with it."""
        (first, *others), parts, converter = self.parts.chassis, self.parts, self.parts.transmission.converter
        blocks_kgm2 = parts.engine.block_kgm2 + (converter.block_kgm2 if converter else 0.0)
        added_kgm2 = blocks_kgm2, sum(corner.brake.shaft_kgm2 for corner in parts.corners), 0.0
        if not (others or any(added_kgm2) or self.build.payload.mass_kg):
            return self.body(first.mass_kg, first.inertia_kgm2, first.centre_m)
        return self.lump(parts.chassis_masses.add(*self.build.payload).add(0.0, first.centre_m, added_kgm2))

    def _add_corner(self, corner: Corner) -> Wheel:
        suspension = corner.suspension
        spindle = self.body(corner.spindle_kg, corner.spindle_kgm2, suspension.centre_m, suspension.wheel_rotation)
        with _sound_geometry(suspension.sheet.file):
            links = suspension.build(
                self, self.chassis, spindle, self.steering_link if corner.steered else self.chassis
            )
        return Wheel(spindle, *links, self.shaft_on(spindle, (0, -1, 0), corner.axle_kgm2))

    def _add_driveline(self, shafts: Shafts) -> Any:
        """Open differentials and bevel gears. Returns the driveshaft."""
        propellers = []
        for drive in shafts.drives:
            propeller = self.shaft(drive.propeller_kgm2 or shafts.driveshaft_kgm2)
            box = self.shaft(drive.box_kgm2)
            self.differential(box, self.wheels[2 * drive.axle].axle, self.wheels[2 * drive.axle + 1].axle)
            # Python lacks Chrono's bevel gear. Here a shaft that turns with the chassis takes the reaction.
            ratio, turns = drive.ratio, np.eye(2)[drive.axle]
            reaction = (-ratio if self.build.exact_joints else ratio) * shafts.driveshaft_axis + shafts.axle_axis
            carrier = self.shaft_on(self.chassis, reaction, _CARRIER_INERTIA_KGM2)
            self.gears([propeller, box, carrier], [ratio, 1.0, float(np.linalg.norm(reaction))])
            propellers.append(propeller)
            self._turns_per_axle_turn += [(box, -turns), (propeller, turns / ratio)]
        if len(propellers) == 1:
            return propellers[0]
        driveshaft = self.shaft(shafts.driveshaft_kgm2)
        self.differential(driveshaft, *propellers)
        self._turns_per_axle_turn.append((driveshaft, self.parts.driveline.speed_shares))
        return driveshaft
