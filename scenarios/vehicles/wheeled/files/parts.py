"""A two-axle vehicle's parts, as its files describe them. Reading them loads neither PyChrono nor numba."""

import functools
import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from collect_base.types import Floats
from drivers.policy import Handling
from scenarios.multibody.masses import NO_PAYLOAD, Masses, Payload
from scenarios.vehicles.actuation import Actuation
from scenarios.vehicles.body import Body, Corners, RigidTire, Shell, across, corners_of
from scenarios.vehicles.powertrain.engine_data import EngineData, engine_of
from scenarios.vehicles.powertrain.gearbox_data import TransmissionData, transmission_of
from scenarios.vehicles.sheet import Sheet
from scenarios.vehicles.wheeled.files.lookup import Files
from scenarios.vehicles.wheeled.files.shell import shell_points_m
from scenarios.vehicles.wheeled.templates.antiroll_bars import AntirollBar
from scenarios.vehicles.wheeled.templates.bodies import Component, chassis_of
from scenarios.vehicles.wheeled.templates.brakes import Brake, brake_of
from scenarios.vehicles.wheeled.templates.drivelines import DrivelineData, driveline_of
from scenarios.vehicles.wheeled.templates.rigid_tire import rigid_tire
from scenarios.vehicles.wheeled.templates.steerings import Steering, steering_of
from scenarios.vehicles.wheeled.templates.suspensions import Suspension, suspension_of
from scenarios.vehicles.wheeled.templates.tires import TireData
from scenarios.vehicles.wheeled.templates.tmeasy import tmeasy_tire

_TIRE_TEMPLATES = {"TMeasyTire": tmeasy_tire, "RigidTire": rigid_tire}
_ROLLOVER_DEG = 60
# The sine of the largest wheel angle that the estimate gives. Beyond it a linkage is far from a simple lever.
_MOST_SWING = 0.8

# All differentials or none, or those named
type Locked = bool | tuple[Literal["front", "centre", "rear"], ...]


class Build(NamedTuple):
    """What the scene's settings change in the vehicle."""

    exact_joints: bool = True
    payload: Payload = NO_PAYLOAD
    tire_stiffness_scale: float = 1.0
    drag_area_m2: float = 0.0
    shift_time_s: float = 0.0
    drive_reaction: bool = True
    actuation: Actuation = Actuation()
    locked: Locked = False
    shell: Shell = Shell()


class Sheets(NamedTuple):
    """The files that make a vehicle, by their config keys."""

    file: Sheet
    engine: Sheet
    transmission: Sheet
    tire: Sheet
    rear_tire: Sheet


@dataclass(frozen=True)
class Corner:
    steered: bool
    suspension: Suspension
    wheel: Sheet
    brake: Brake
    tire: TireData

    @property
    def spindle_kg(self) -> float:
        """The spindle, wheel and tire turn as one body."""
        spindle = self.suspension.sheet.section("Spindle")
        return spindle.non_negative("Mass") + self.wheel.non_negative("Mass") + self.tire.mass_kg

    @property
    def spindle_kgm2(self) -> Floats:
        spindle = self.suspension.sheet.section("Spindle")
        return spindle.vector("Inertia") + self.wheel.vector("Inertia") + self.tire.inertia_kgm2

    @property
    def axle_kgm2(self) -> float:
        return self.suspension.sheet.section("Axle").positive("Inertia")


@dataclass(frozen=True, eq=False)
class Parts:
    """`corners` go front left, front right, rear left, rear right. `bars` are by axle.

    `published` parts have the defects of Chrono 10's powertrains, drivelines and geometry (docs/vehicles.md).
    """

    published: bool
    files: Files
    sheets: Sheets
    chassis_sheet: Sheet
    chassis: list[Component]
    corners: list[Corner]
    bars: dict[int, AntirollBar]
    steering: Steering
    driveline: DrivelineData
    engine: EngineData
    transmission: TransmissionData
    rigid_tire: RigidTire
    known_body: Body | None = None
    settling_step_s: float = 0.001
    # Where they differ from what the files say
    notes: tuple[str, ...] = ()

    @property
    def wheel_centres_m(self) -> Floats:
        return np.array([corner.suspension.centre_m for corner in self.corners])

    @property
    def lowest_m(self) -> float:
        """The height of the lowest tire's tread, in the design pose."""
        return min(corner.suspension.centre_m[2] - corner.tire.radius_m for corner in self.corners)

    @property
    def chassis_masses(self) -> Masses:
        return functools.reduce(lambda masses, each: masses.add(*each), self.chassis, Masses())

    @property
    def driveshaft_rad_per_m(self) -> float:
        return float(self.driveline.torque_shares @ [1 / corner.tire.radius_m for corner in self.corners[::2]])

    def body(self, wheel_centres_m: Floats) -> Body:
        """Without the files' shape, it is a box with its floor at these wheels' centres, as long as their tires.

        It has as many points as the HMMWV's, so that one compiled kernel serves both.
        """
        if self.known_body:
            return self.known_body
        (front_m, _, rear_m, _), radius_m = wheel_centres_m, self.corners[0].tire.radius_m
        ahead_m, roof_m = np.array([radius_m, 0, 0]), np.array([front_m, rear_m])
        floor_m = np.array([front_m + ahead_m, *np.linspace(front_m, rear_m, 9), rear_m - ahead_m])
        roof_m[:, 2] += 2 * np.maximum(self.chassis_masses.combined()[1][2] - roof_m[:, 2], radius_m)
        return Body(_ROLLOVER_DEG, across(*np.vstack([floor_m, roof_m]).tolist()))

    @functools.cached_property
    def hull_corners_m(self) -> Corners | None:
        """None if the files give the body no shape."""
        points_m = shell_points_m(self.files, self.chassis_sheet)
        return corners_of(points_m, self.chassis_sheet.file) if len(points_m) else None

    def locks(self, locked: Locked) -> Floats:
        """For each locked differential, the sum of the wheels' spins that it holds at 0."""
        driven, geared = self.driveline.torque_shares > 0, self.driveline.speed_shares
        front, rear = geared if self.driveline.shafts else (corner.tire.radius_m for corner in self.corners[::2])
        sums = {"front": (1, -1, 0, 0), "rear": (0, 0, 1, -1), "centre": np.repeat([front, -rear], 2) / (front + rear)}
        own = [name for name, has_it in zip(sums, (*driven, driven.all()), strict=True) if has_it]
        names = own * locked if isinstance(locked, bool) else list(locked)
        for name in sorted(set(names) - set(own)):
            raise ValueError(f"this vehicle has no {name} differential; set scene.lock_differentials=[{','.join(own)}]")
        return np.array([sums[name] for name in own if name in names], float).reshape(-1, 4)

    @functools.cached_property
    def wheel_locks_rad(self) -> list[float]:
        """By axle, about how far full steering turns its wheels to the left."""
        arms_m = [corner.suspension.steering_arm_m if corner.steered else None for corner in self.corners[::2]]
        swings = [self.steering.travel_m / arm_m if arm_m else 0.0 for arm_m in arms_m]
        return [math.asin(min(max(swing, -_MOST_SWING), _MOST_SWING)) for swing in swings]

    @functools.cached_property
    def handling(self) -> Handling:
        """The top speed is that at which the engine reaches its own, in the highest gear."""
        wheelbase_m = float(self.wheel_centres_m[0, 0] - self.wheel_centres_m[2, 0])
        top_mps = self.engine.top_speed_radps * self.transmission.forward_ratios.max() / self.driveshaft_rad_per_m
        return Handling(wheelbase_m, self.wheel_locks_rad[0] - self.wheel_locks_rad[1], float(top_mps))


def parts_of(files: Files, sheets: Sheets, published: bool) -> Parts:
    vehicle, axles = sheets.file, axles_of(sheets.file)
    mounts = vehicle.sections("Steering Subsystems")
    if len(mounts) != 1:
        raise vehicle.error("Steering Subsystems", f"has {len(mounts)} entries; only vehicles with one are supported")
    tires = [
        _TIRE_TEMPLATES[each.template(_TIRE_TEMPLATES)](each, published) for each in (sheets.tire, sheets.rear_tire)
    ]
    corners = [
        _corner(files, axle, side, tire, published) for axle, tire in zip(axles, tires, strict=True) for side in (1, -1)
    ]
    if corners[0].suspension.centre_m[0] <= corners[2].suspension.centre_m[0]:
        raise vehicle.error("Axles", "should begin with the front one, which has the larger x; swap them")
    steering = steering_of(files.named_in(mounts[0], "Input File"), mounts[0])
    driveline_sheet = files.named_in(vehicle.section("Driveline"), "Input File")
    driveline = driveline_of(driveline_sheet, vehicle.section("Driveline"), published)
    transmission = transmission_of(sheets.transmission)
    if transmission.converter and not driveline.shafts:
        raise ValueError(
            f"{sheets.transmission.file} has shafts, which Chrono's {driveline_sheet.text('Template')} would turn "
            "backwards; use an AutomaticTransmissionSimpleMap"
        )
    chassis = files.named_in(vehicle.section("Chassis"), "Input File")
    return Parts(
        published=published,
        files=files,
        sheets=sheets,
        chassis=chassis_of(chassis),
        chassis_sheet=chassis,
        corners=corners,
        bars={
            index: _bar(files, axle, corners[2 * index])
            for index, axle in enumerate(axles)
            if axle.has("Antirollbar Input File")
        },
        steering=steering,
        driveline=driveline,
        engine=engine_of(sheets.engine, published),
        transmission=transmission,
        rigid_tire=RigidTire(*np.mean([(each.radius_m, each.width_m) for each in tires], 0).tolist()),
    )


def axles_of(vehicle: Sheet) -> list[Sheet]:
    vehicle.template(["WheeledVehicle"])
    if len(axles := vehicle.sections("Axles")) != 2:
        raise vehicle.error("Axles", f"has {len(axles)} entries; only vehicles with two are supported")
    vehicle.refuse("Rear Chassis", "Subchassis")
    return axles


def _corner(files: Files, axle: Sheet, side: int, tire: TireData, published: bool) -> Corner:
    name, location_m = "Left" if side > 0 else "Right", axle.vector("Suspension Location")
    suspension = suspension_of(files.named_in(axle, "Suspension Input File"), location_m, side, published)
    axle.refuse("Wheel Separation")
    if (index := axle.number("Steering Index", -1)) not in (-1, 0):
        raise axle.error("Steering Index", f"is {index:g}, and there is one steering subsystem; make it 0")
    if index == 0 and suspension.steering_arm_m is None:
        raise axle.error("Steering Index", f"cannot steer a {type(suspension).__name__}; remove it")
    wheel = files.named_in(axle, f"{name} Wheel Input File")
    wheel.template(["Wheel"])
    braked = axle.has("Left Brake Input File") or axle.has("Right Brake Input File")
    brake = brake_of(files.named_in(axle, f"{name} Brake Input File")) if braked else Brake()
    return Corner(index == 0, suspension, wheel, brake, tire)


def _bar(files: Files, axle: Sheet, corner: Corner) -> AntirollBar:
    if not corner.suspension.struts:
        raise axle.error("Antirollbar Input File", "has nothing to act on in a RigidSuspension; remove it")
    return AntirollBar(files.named_in(axle, "Antirollbar Input File"), axle.vector("Antirollbar Location"))
