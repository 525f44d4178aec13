"""The HMMWV's 19 bodies, joints and shafts as a Chrono system, assembled with its reference frame at the origin."""

from typing import Any, NamedTuple

import numpy as np
import pychrono as chrono

from collect_base.rotations import axes
from collect_base.types import Floats
from collect_base.units import GRAVITY_MPS2
from collect_base.vectors import Vector
from scenarios.hmmwv.layout import CRANKSHAFT, TURBINE
from scenarios.hmmwv.parameters import Build, Corner, Parts
from scenarios.multibody.assembly import Assembly, frame, local_point, xyz
from scenarios.multibody.backends import Solver
from scenarios.multibody.masses import Masses
from scenarios.multibody.stepper import Exchanged, Stepper
from scenarios.multibody.steppers import new_stepper

# A shaft needs some inertia. This is 0.003% of the chassis's in pitch.
_CARRIER_INERTIA_KGM2 = 0.1
_IDLER_ROD_SPREAD_M = 0.13


class _Wheel(NamedTuple):
    spindle: Any
    upright: Any
    lower_arm: Any
    axle: Any


class Idler(NamedTuple):
    """The idler arm's pivot and axis in the chassis, and its tip in the drag link."""

    root_m: Vector
    axis: Floats
    tip_m: Vector


class Model(Assembly):
    """Chrono 10's idler joint and bevel gear each put a false torque on the chassis, and the idler joint opens above
    a yaw rate of 0.8 rad/s. Without `exact_joints` it has both errors, as the published data does (docs/fidelity.md).
    """

    def __init__(self, parts: Parts, build: Build) -> None:
        super().__init__()
        self.parts, self.build = parts, build
        mass_kg, inertia_kgm2 = parts.chassis["Mass"], parts.chassis["Moments of Inertia"]
        centre_m = parts.chassis["Centroidal Frame"]["Location"]
        if build.payload.mass_kg:
            self.chassis = self.lump(Masses().add(mass_kg, centre_m, inertia_kgm2).add(*build.payload))
        else:
            self.chassis = self.body(mass_kg, inertia_kgm2, centre_m)
        self._steering_angle = chrono.ChFunctionSetpoint()
        self._gear_ratios = parts.transmission["Gear Box"]["Forward Gear Ratios"]
        self._turns_per_wheel_turn: list[tuple[Any, float]] = []  # the driveshaft last
        self._drag_link = self._add_steering()
        self.wheels = [self._add_corner(corner) for corner in parts.corners]
        self._add_powertrain(self._add_driveline())

    @property
    def exchanged_bodies(self) -> list[Any]:
        """The rows of `layout`, and then all others."""
        spindles, uprights, lower_arms, _ = zip(*self.wheels, strict=True)
        named = [self.chassis, *spindles, *uprights, *lower_arms, self._drag_link]
        return list({id(body): body for body in named + self.bodies}.values())

    @property
    def weight_n(self) -> float:
        return GRAVITY_MPS2 * sum(body.GetMass() for body in self.bodies)

    def stepper(self, step_s: float, solver: Solver) -> Stepper:
        parts = Exchanged(self.exchanged_bodies, self._shafts, [self._steering_angle], self.chassis)
        return new_stepper(self, parts, step_s, solver)

    def select_gear(self, gear: int) -> None:
        ratio = self._gear_ratios[gear]
        self._gearbox.SetTransmissionRatios(ratio, -1.0, 1.0 - ratio)

    def spin(self, wheel_radps: float, gear: int) -> None:
        """Turn the wheels, and with them every shaft up to the crankshaft."""
        for wheel in self.wheels:
            wheel.spindle.SetAngVelLocal(chrono.ChVector3d(0, wheel_radps, 0))
            wheel.axle.SetPosDt(-wheel_radps)
        for shaft, turns in self._turns_per_wheel_turn:
            shaft.SetPosDt(turns * wheel_radps)
        driveshaft_radps = self._turns_per_wheel_turn[-1][0].GetPosDt()
        for row in (CRANKSHAFT, TURBINE):
            self._shafts[row].SetPosDt(driveshaft_radps / self._gear_ratios[gear])

    def _part(self, part: Any, centre_m: Floats, rotation: Floats | None = None) -> Any:
        return self.body(part["Mass"], part["Moments of Inertia"], centre_m, rotation)

    def _add_steering(self) -> Any:
        """A driven Pitman arm and a massless idler arm carry the drag link, which is returned."""
        steering, mount = self.parts.steering, self.parts.steering_mount
        tilt = chrono.ChQuaterniond(*mount["Orientation"]).GetNormalized()
        rotation = axes(xyz(tilt.GetAxisX()), xyz(tilt.GetAxisZ()))

        def at(point_m: list[float]) -> Floats:
            return mount["Location"] + rotation @ point_m

        link = self._part(steering["Steering Link"], at(steering["Steering Link"]["COM"]), rotation)
        arm = self._part(steering["Pitman Arm"], at(steering["Pitman Arm"]["COM"]), rotation)

        pivot = steering["Revolute Joint"]
        pivot_frame = frame(at(pivot["Location"]), axes(rotation[:, 0], rotation @ pivot["Direction"]))
        motor = self.join(chrono.ChLinkMotorRotationAngle(), self.chassis, arm, pivot_frame)
        motor.SetAngleFunction(self._steering_angle)
        self.tie(self.chassis, arm, at(pivot["Location"]), at(pivot["Location"]))

        cross = steering["Universal Joint"]
        on_arm, on_link = rotation @ cross["Direction Arm"], rotation @ cross["Direction Link"]
        cross_frame = frame(at(cross["Location"]), axes(on_arm, np.cross(on_arm, on_link)))
        self.join(chrono.ChLinkUniversal(), arm, link, cross_frame)
        self.tie(arm, link, at(cross["Location"]), at(cross["Location"]))

        idler = steering["Revolute-Spherical Joint"]
        root_m, tip_m = at(idler["Location Chassis"]), at(idler["Location Link"])
        axis = rotation @ idler["Direction"]
        self.idler = Idler(local_point(self.chassis, root_m), axis, local_point(link, tip_m))
        if self.build.exact_joints:
            # Two rods from the idler's axis hold its tip on the same circle.
            for side_m in (-_IDLER_ROD_SPREAD_M, _IDLER_ROD_SPREAD_M):
                self.rod(self.chassis, link, root_m + side_m * axis, tip_m)
        else:  # without a tie, since it is meant to open as the published one does
            root, length_m = frame(root_m, axes(tip_m - root_m, axis)), float(np.linalg.norm(tip_m - root_m))
            self.join(chrono.ChLinkRevoluteSpherical(), self.chassis, link, root.GetCoordsys(), length_m)
        return link

    def _add_corner(self, corner: Corner) -> _Wheel:
        suspension, points_m = corner.suspension, corner.points_m
        mass_kg = suspension["Spindle"]["Mass"] + corner.wheel["Mass"] + self.parts.tire["Design"]["Mass [kg]"]
        spindle = self.body(mass_kg, self.parts.spindle_inertia_kgm2(corner), points_m["spindle"])
        upright = self._part(suspension["Upright"], points_m["upright"])
        self.hinge(spindle, upright, points_m["spindle"], (0, 1, 0))

        def wishbone(name: str, part: Any) -> Any:
            front_m, back_m, ball_m = (points_m[f"{name}_{point}"] for point in ("front", "back", "ball"))
            rotation = axes(front_m - back_m, np.cross(back_m - ball_m, front_m - ball_m))
            arm = self._part(part, points_m[f"{name}_centre"], rotation)
            self.hinge(self.chassis, arm, (front_m + back_m) / 2, front_m - back_m)
            self.ball_joint(arm, upright, ball_m)
            return arm

        wishbone("upper", suspension["Upper Control Arm"])
        lower_arm = wishbone("lower", suspension["Lower Control Arm"])
        tie_rod_anchor = self._drag_link if corner.steered else self.chassis
        self.rod(tie_rod_anchor, upright, points_m["tie_rod_inner"], points_m["tie_rod_outer"])
        return _Wheel(spindle, upright, lower_arm, self.shaft_on(spindle, (0, -1, 0), suspension["Axle"]["Inertia"]))

    def _add_driveline(self) -> Any:
        """Three open differentials and two bevel gears. Returns the driveshaft."""
        inertias, ratios = self.parts.driveline["Shaft Inertia"], self.parts.driveline["Gear Ratio"]
        propellers = []
        for end, (left, right) in (("Front", self.wheels[:2]), ("Rear", self.wheels[2:])):
            propeller = self.shaft(inertias[f"{end} Driveshaft"])
            box = self.shaft(inertias[f"{end} Differential Box"])
            self.differential(box, left.axle, right.axle)
            # Python lacks Chrono's bevel gear. Here a shaft that turns with the chassis takes the reaction.
            ratio = ratios[f"{end} Conical Gear"]
            reaction = np.array([-ratio if self.build.exact_joints else ratio, 1.0, 0.0])
            carrier = self.shaft_on(self.chassis, reaction, _CARRIER_INERTIA_KGM2)
            self.gears([propeller, box, carrier], [ratio, 1.0, float(np.linalg.norm(reaction))])
            propellers.append(propeller)
            self._turns_per_wheel_turn += [(box, -1.0), (propeller, 1 / ratio)]
        driveshaft = self.shaft(inertias["Driveshaft"])
        self.differential(driveshaft, *propellers)
        turns = sum(1 / ratios[f"{end} Conical Gear"] for end in ("Front", "Rear")) / 2
        self._turns_per_wheel_turn.append((driveshaft, turns))
        return driveshaft

    def _add_powertrain(self, driveshaft: Any) -> None:
        """The engine and the torque converter are torques on these shafts.

        Chrono::Vehicle overwrites the speeds of the engine's own shaft and of the gearbox's output at every step,
        so their inertias never act, and are left out.
        """
        engine, transmission = self.parts.engine, self.parts.transmission
        housing_kgm2 = engine["Motor Block Inertia"] + transmission["Transmission Block Inertia"]
        housing = self.shaft_on(self.chassis, (1, 0, 0), housing_kgm2)
        turbine = self.shaft(transmission["Input Shaft Inertia"])
        self._shafts = [self.shaft(transmission["Motorshaft Inertia"]), turbine, housing]
        self._gearbox = self.gears([turbine, driveshaft, housing], [1.0, -1.0, 0.0])
        self.select_gear(0)
