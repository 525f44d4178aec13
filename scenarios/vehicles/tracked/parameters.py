"""The M113's numbers: Chrono's JSON files with the two sides averaged, and its C++ model's simple powertrain."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from collect_base.types import Floats
from scenarios.arm.parameters import BASE, LINKS
from scenarios.multibody.installation import VehicleReader
from scenarios.multibody.masses import Masses
from scenarios.vehicles.body import Body, across

# Read off Chrono's hull mesh, and then the band round the sprockets and the idlers. None of it feels the ground.
BODY = Body(
    rollover_deg=45,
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
# Chrono's JSON engine and gearbox are not those of the published data.
ENGINE_TORQUE_NM = 445.0
ENGINE_POWER_W = 156_000.0
GEAR_RATIO = 0.24
# The published M113 carries its arm this much lower than the arm dataset does.
_ARM_DROP_M = 0.0757


class Losses(NamedTuple):
    coulomb_skid: bool
    rolling_resistance_nspm: float
    turning_resistance_nms: float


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
    files: frozenset[str]

    @property
    def sprocket_radius_m(self) -> float:
        return self.sprocket["Profile"]["Assembly Radius"]

    @property
    def contact_radius_m(self) -> float:
        return self.road_wheel["Radius"] + self.shoe["Height"]

    def band_radius_m(self, wheel: Any) -> float:
        """Of the line through the shoes' pins."""
        return wheel["Radius"] + self.shoe["Height"] / 2

    @property
    def track_inertia_kgm2(self) -> float:
        """Of all that moves with one track, as its sprocket feels it."""
        wheels = [self.road_wheel] * len(self.stations_m) + [self.idler_wheel]
        rolling_kg = sum(wheel["Inertia"][1] / self.band_radius_m(wheel) ** 2 for wheel in wheels)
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
        files=frozenset(read.names),
    )


def add_arm(masses: Masses, origin_m: tuple[float, float, float] = (0, 0, 0)) -> Masses:
    """The arm at home, on a chassis whose frame is at `origin_m`."""
    masses.add(BASE.mass_kg, np.add(BASE.centre_m, origin_m), BASE.inertia_kgm2)
    for link in LINKS.values():
        masses.add(link.mass_kg, np.add(link.centre_m, origin_m) - (0, 0, _ARM_DROP_M), link.inertia_kgm2)
    return masses
