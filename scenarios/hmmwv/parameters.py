"""The HMMWV's numbers: Chrono's JSON files, and the values in which its C++ model differs from them."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from collect_base.types import Floats
from collect_base.units import INCH_M, LBF_N
from scenarios.multibody.installation import VehicleReader
from scenarios.multibody.masses import NO_PAYLOAD, Payload
from scenarios.vehicles.body import Body, across

# Left side, front and rear, in inches. The JSON files round these to millimetres.
_HARDPOINTS_IN = {
    "spindle": ((-1.59, 35.815, -1.035), (1.40, 35.815, -1.035)),
    "upright": ((-1.59, 29.5675, -1.035), (1.40, 29.5675, -1.035)),
    "upper_front": ((-1.8864, 17.5575, 9.6308), (13.7445, 18.1991, 8.9604)),
    "upper_back": ((-10.5596, 18.8085, 7.6992), (3.0355, 18.1909, 8.8096)),
    "upper_ball": ((-2.088, 28.17, 8.484), (1.40, 28.17, 8.5)),
    "upper_centre": ((-4.155, 23.176, 8.575), (4.895, 23.183, 8.692)),
    "lower_front": ((8.79, 12.09, 0), (8.79, 12.09, 0)),
    "lower_back": ((-8.79, 12.09, 0), (-8.79, 12.09, 0)),
    "lower_ball": ((-1.40, 30.965, -4.65), (1.40, 30.965, -4.65)),
    "lower_centre": ((0, 21.528, -2.325), (0, 21.527, -2.325)),
    "shock_top": ((4.095, 19.598, 12.722), (-4.095, 19.598, 12.722)),
    "shock_bottom": ((3.827, 21.385, -1.835), (-3.827, 21.415, -1.511)),
    "spring_top": ((4.095, 20.07, 7.775), (-4.095, 19.747, 10.098)),
    "spring_bottom": ((3.827, 21.385, -1.835), (-3.827, 21.385, -1.835)),
    "tie_rod_inner": ((-9.855, 17.655, 2.135), (8.79, 16.38, 2.31)),
    "tie_rod_outer": ((-6.922, 32.327, -0.643), (6.704, 32.327, -0.365)),
}
# By axle, then mid-stroke or bump stop, then compression or rebound. The JSON shocks are linear.
SHOCK_DAMPING_NSPM = LBF_N / INCH_M * np.array([[[71.5, 128.25], [33.67, 343.0]], [[83.0, 200.0], [48.75, 365.0]]])
SHOCK_MID_STROKE_M = INCH_M * np.array([12.76, 16.48])
# Chrono's default spring stop: force against the distance past the minimum or maximum length.
SPRING_STOP_M_N = np.array(
    [[0, 0], [0.01, 1e3], [0.02, 2.5e3], [0.03, 4.5e3], [0.04, 7.5e3], [0.05, 12.5e3], [0.06, 125e3]]
)
# The JSON tire is rated for 1,000 kg.
TIRE_RATED_LOAD_N = 3850 * LBF_N
TIRE_SECTION_HEIGHT_M = (37 - 16.5) / 2 * INCH_M
RIGID_TIRE_MESH = "hmmwv/hmmwv_tire_coarse_closed.obj"
# Read off Chrono's chassis mesh: bumpers, frame, sills and roof.
BODY = Body(
    rollover_deg=60,
    outline_m=across(
        *((2.25, 0.55, 0.05), (2.2, 1.08, 0.5), (1.8, 0.38, -0.05)),
        *((x_m, 1.08, -0.08) for x_m in (1.0, 0.5, 0.0, -0.5, -1.0)),
        *((-1.8, 0.38, -0.05), (-2.35, 0.38, 0.04), (-2.4, 1.08, 0.45), (0.7, 1.08, 1.45), (-1.9, 1.08, 1.5)),
    ),
)


class Build(NamedTuple):
    """What the scene's settings change in the vehicle."""

    exact_joints: bool = True
    payload: Payload = NO_PAYLOAD
    tire_stiffness_scale: float = 1.0


@dataclass(frozen=True)
class Corner:
    """One wheel's JSON parts, and its hardpoints in the chassis reference frame."""

    axle: int
    steered: bool
    points_m: dict[str, Floats]
    suspension: Any
    wheel: Any
    brake: Any


@dataclass(frozen=True)
class Parts:
    chassis: Any
    corners: list[Corner]
    steering: Any
    steering_mount: Any
    driveline: Any
    engine: Any
    transmission: Any
    tire: Any
    files: frozenset[str]

    @property
    def wheel_centres_m(self) -> Floats:
        return np.array([corner.points_m["spindle"] for corner in self.corners])

    def spindle_inertia_kgm2(self, corner: Corner) -> Floats:
        """The spindle, wheel and tire turn as one body."""
        parts = corner.suspension["Spindle"]["Inertia"], corner.wheel["Inertia"], self.tire["Design"]["Inertia [kg.m2]"]
        return np.sum(parts, axis=0)


@functools.cache
def load_parts() -> Parts:
    read = VehicleReader()
    vehicle = read("hmmwv/vehicle/HMMWV_Vehicle_4WD.json")
    corners = [
        Corner(
            axle=index,
            steered="Steering Index" in axle,
            points_m={
                name: INCH_M * np.array(points[index]) * (1, mirror, 1) + axle["Suspension Location"]
                for name, points in _HARDPOINTS_IN.items()
            },
            suspension=read(axle["Suspension Input File"]),
            wheel=read(axle[f"{side} Wheel Input File"]),
            brake=read(axle[f"{side} Brake Input File"]),
        )
        for index, axle in enumerate(vehicle["Axles"])
        for side, mirror in (("Left", 1), ("Right", -1))
    ]
    [steering_mount] = vehicle["Steering Subsystems"]
    [chassis] = read(vehicle["Chassis"]["Input File"])["Components"]
    return Parts(
        chassis=chassis,
        corners=corners,
        steering=read(steering_mount["Input File"]),
        steering_mount=steering_mount,
        driveline=read(vehicle["Driveline"]["Input File"]),
        engine=read("hmmwv/powertrain/HMMWV_EngineShafts.json"),
        transmission=read("hmmwv/powertrain/HMMWV_AutomaticTransmissionShafts.json"),
        tire=read("hmmwv/tire/HMMWV_TMeasyTire.json"),
        files=frozenset(read.names),
    )
