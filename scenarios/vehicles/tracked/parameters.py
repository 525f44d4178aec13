"""The M113's numbers: Chrono's JSON files with the two sides averaged, and what a scene changes in them."""

import functools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from collect_base.types import Floats
from collect_base.units import RADPS_PER_RPM
from scenarios.arm.parameters import BASE, LINKS
from scenarios.multibody.installation import VehicleReader
from scenarios.multibody.masses import NO_PAYLOAD, Masses, Payload
from scenarios.vehicles.actuation import Actuation
from scenarios.vehicles.body import Body, Corners, Shell, across, chronos_mesh_m, corners_of
from scenarios.vehicles.powertrain.engine_data import EngineData, engine_of
from scenarios.vehicles.powertrain.gearbox_data import TransmissionData, transmission_of
from scenarios.vehicles.sheet import Sheet
from scenarios.vehicles.tracked.specification import DATA, REFERENCE_SKID, VARIANTS, ReferenceSkid, Variant

# For a hull that feels nothing: points off Chrono's mesh, and then the band round the sprockets and the idlers
BODY = Body(
    rollover_deg=VARIANTS["published"].rollover_deg,
    outline_m=np.vstack(
        [
            across(*((x_m, 0.84, -0.17) for x_m in np.linspace(0.25, -4.1, 7))),
            across((0.49, 1.34, 0.9), (-4.75, 1.34, 0.34), (-0.9, 1.34, 1.85), (-4.7, 1.34, 1.85)),
            [
                (x_m + radius_m * np.sin(angle_rad), y_m, z_m - radius_m * np.cos(angle_rad))
                for x_m, z_m, radius_m, outward in ((0, 0, 0.275, 1), (-3.95, -0.12, 0.315, -1))
                for angle_rad in outward * np.radians([0, 45, 90])
                for y_m in (-1.08, 1.08)
            ],
        ]
    ),
)
DROP_SETTLING_S = 0.5
_HULL_MESH = "M113/meshes/Chassis_Hulls.obj"
# The published M113 carries its arm this much lower than the arm dataset does.
_ARM_DROP_M = 0.0757


class Build(NamedTuple):
    """The vehicle that the scene's settings choose."""

    published: bool
    variant: Variant
    skid: ReferenceSkid = REFERENCE_SKID
    payload: Payload = NO_PAYLOAD
    actuation: Actuation = Actuation()
    shell: Shell = Shell()


@dataclass(frozen=True)
class Parts:
    """Places are (x, z) in the chassis frame. The suspension's are relative to its road wheel's centre."""

    hull: Any
    half_gauge_m: float
    stations_m: Floats
    idler_m: Floats
    shoes: float
    shoe: Any
    shoe_friction: float
    suspension: Any
    road_wheel: Any
    idler: Any
    idler_wheel: Any
    sprocket: Any
    brake: Any
    driveline: Any
    hull_corners_m: Corners
    # By whether the physics is the published one
    powertrains: dict[bool, tuple[EngineData, TransmissionData]]
    files: frozenset[str]

    @property
    def sprocket_radius_m(self) -> float:
        return self.sprocket["Profile"]["Assembly Radius"]

    @property
    def contact_radius_m(self) -> float:
        return self.road_wheel["Radius"] + self.shoe["Height"]

    @property
    def spacing_m(self) -> float:
        """Of the road wheels."""
        return float(np.ptp(self.stations_m[:, 0])) / (len(self.stations_m) - 1)

    @property
    def shoes_per_wheel_kg(self) -> float:
        return self.shoe["Mass"] * self.spacing_m / self.shoe["Pitch"]

    @property
    def band_radii_m(self) -> Floats:
        """Of the line through the shoes' pins, round each pulley from the sprocket to the idler."""
        return np.array([self.sprocket_radius_m, *(each["Radius"] + self.shoe["Height"] / 2 for each in self._wheels)])

    @property
    def _wheels(self) -> list[Any]:
        return [self.road_wheel] * len(self.stations_m) + [self.idler_wheel]

    @property
    def track_inertia_kgm2(self) -> float:
        """Of all that moves with one track, as its sprocket feels it."""
        rolling_kg = float(np.sum([wheel["Inertia"][1] for wheel in self._wheels] / self.band_radii_m[1:] ** 2))
        own_kgm2 = self.sprocket["Gear Inertia"][1] + self.sprocket["Axle Inertia"]
        return own_kgm2 + (self.shoes * self.shoe["Mass"] + rolling_kg) * self.sprocket_radius_m**2


@functools.cache
def load_parts() -> Parts:
    read = VehicleReader()
    vehicle = read("M113/vehicle/M113_Vehicle_SinglePin.json")
    left, right = (read(side["Input File"]) for side in vehicle["Track Assemblies"])
    stations_m = [[station["Location"] for station in side["Suspension Subsystems"]] for side in (left, right)]
    suspension = read(left["Suspension Subsystems"][0]["Input File"])
    idler, shoe = (read(left[part]["Input File"]) for part in ("Idler", "Track Shoes"))
    [hull] = read(vehicle["Chassis"]["Input File"])["Components"]
    return Parts(
        hull=hull,
        half_gauge_m=vehicle["Track Assemblies"][0]["Offset"],
        stations_m=np.mean(stations_m, axis=0)[:, ::2],
        idler_m=np.array(left["Idler"]["Location"][::2]),  # the C++ model has the left one's place on both sides
        shoes=sum(side["Track Shoes"]["Number Shoes"] for side in (left, right)) / 2,
        shoe=shoe["Shoe"],
        shoe_friction=shoe["Contact"]["Shoe Materials"][0]["Coefficient of Friction"],
        suspension=suspension,
        road_wheel=read(suspension["Road Wheel Input File"])["Wheel"],
        idler=idler,
        idler_wheel=read(idler["Idler Wheel Input File"])["Wheel"],
        sprocket=read(left["Sprocket"]["Input File"]),
        brake=read(left["Brake"]["Input File"]),
        driveline=read("M113/driveline/M113_TrackDrivelineBDS.json"),
        hull_corners_m=corners_of(chronos_mesh_m(_HULL_MESH), _HULL_MESH),
        powertrains={False: _real_powertrain(read), True: _published_powertrain()},
        files=frozenset({*read.names, _HULL_MESH}),
    )


def _real_powertrain(read: VehicleReader) -> tuple[EngineData, TransmissionData]:
    data = DATA["corrected"]
    engine, gearbox = (Sheet(read(data[key]), data[key], set()) for key in ("engine_file", "gearbox_file"))
    transmission = transmission_of(gearbox)
    transmission.shifts_radps[:, 1] = RADPS_PER_RPM * data["upshift_rpm"]
    return engine_of(engine, published=False), transmission


def _published_powertrain() -> tuple[EngineData, TransmissionData]:
    data = DATA["published"]
    engine = EngineData(
        np.array([(0.0, data["engine_torque_nm"])]), np.zeros((1, 2)), math.inf, 0.0, data["engine_power_w"]
    )
    forward, reverse = data["gear_ratios"]
    return engine, TransmissionData(np.array([forward]), reverse, np.zeros((1, 2)))


def add_arm(masses: Masses, origin_m: tuple[float, float, float] = (0, 0, 0)) -> Masses:
    """The arm at home, on a chassis whose frame is at `origin_m`."""
    masses.add(BASE.mass_kg, np.add(BASE.centre_m, origin_m), BASE.inertia_kgm2)
    for link in LINKS.values():
        masses.add(link.mass_kg, np.add(link.centre_m, origin_m) - (0, 0, _ARM_DROP_M), link.inertia_kgm2)
    return masses
