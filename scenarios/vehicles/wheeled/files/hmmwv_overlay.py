"""The HMMWV: Chrono's JSON files, and the values in which its C++ model differs from them."""

import copy
import dataclasses
import functools

import numpy as np

from collect_base.units import INCH_M, LBF_N
from scenarios.health.audit import Gearing, Propulsion
from scenarios.vehicles.body import Body, RigidTire, across
from scenarios.vehicles.wheeled.columns import SPINS
from scenarios.vehicles.wheeled.files.lookup import Files
from scenarios.vehicles.wheeled.files.parts import Corner, Parts, Sheets, parts_of
from scenarios.vehicles.wheeled.templates.struts import Law
from scenarios.vehicles.wheeled.templates.suspensions import DoubleWishbone
from scenarios.vehicles.wheeled.templates.tmeasy import TRUCK, estimated

FILES = (
    "hmmwv/vehicle/HMMWV_Vehicle_4WD.json",
    "hmmwv/powertrain/HMMWV_EngineShafts.json",
    "hmmwv/powertrain/HMMWV_AutomaticTransmissionShafts.json",
    *("hmmwv/tire/HMMWV_TMeasyTire.json",) * 2,
)
# Left side, front and rear, in inches. The JSON files round these to millimetres.
_HARDPOINTS_IN = {
    ("Spindle", "COM"): ((-1.59, 35.815, -1.035), (1.40, 35.815, -1.035)),
    ("Upright", "COM"): ((-1.59, 29.5675, -1.035), (1.40, 29.5675, -1.035)),
    ("Upper Control Arm", "Location Chassis Front"): ((-1.8864, 17.5575, 9.6308), (13.7445, 18.1991, 8.9604)),
    ("Upper Control Arm", "Location Chassis Back"): ((-10.5596, 18.8085, 7.6992), (3.0355, 18.1909, 8.8096)),
    ("Upper Control Arm", "Location Upright"): ((-2.088, 28.17, 8.484), (1.40, 28.17, 8.5)),
    ("Upper Control Arm", "COM"): ((-4.155, 23.176, 8.575), (4.895, 23.183, 8.692)),
    ("Lower Control Arm", "Location Chassis Front"): ((8.79, 12.09, 0), (8.79, 12.09, 0)),
    ("Lower Control Arm", "Location Chassis Back"): ((-8.79, 12.09, 0), (-8.79, 12.09, 0)),
    ("Lower Control Arm", "Location Upright"): ((-1.40, 30.965, -4.65), (1.40, 30.965, -4.65)),
    ("Lower Control Arm", "COM"): ((0, 21.528, -2.325), (0, 21.527, -2.325)),
    ("Shock", "Location Chassis"): ((4.095, 19.598, 12.722), (-4.095, 19.598, 12.722)),
    ("Shock", "Location Arm"): ((3.827, 21.385, -1.835), (-3.827, 21.415, -1.511)),
    ("Spring", "Location Chassis"): ((4.095, 20.07, 7.775), (-4.095, 19.747, 10.098)),
    ("Spring", "Location Arm"): ((3.827, 21.385, -1.835), (-3.827, 21.385, -1.835)),
    ("Tierod", "Location Chassis"): ((-9.855, 17.655, 2.135), (8.79, 16.38, 2.31)),
    ("Tierod", "Location Upright"): ((-6.922, 32.327, -0.643), (6.704, 32.327, -0.365)),
}
# By axle, then mid-stroke or bump stop, then compression or rebound. The JSON shocks are linear.
_SHOCK_DAMPING_NSPM = LBF_N / INCH_M * np.array([[[71.5, 128.25], [33.67, 343.0]], [[83.0, 200.0], [48.75, 365.0]]])
_SHOCK_MID_STROKE_M = INCH_M * 12.76, INCH_M * 16.48
# The JSON tire is rated for 1,000 kg.
_TIRE_RATING = estimated(TRUCK, 3850 * LBF_N, (37 - 16.5) / 2 * INCH_M)
RIGID_TIRE = RigidTire(0.467, 0.3, "hmmwv/hmmwv_tire_coarse_closed.obj")
# Planning and verifying must do without Chrono's files.
PROPULSION = Propulsion(155_000 / 2573.1, SPINS, 65.0 / 2573.1, Gearing(20.5, 2.6, (0.1175,) * 4))
# Read off Chrono's chassis mesh: bumpers, frame, sills and roof.
BODY = Body(
    rollover_deg=60,
    outline_m=across(
        *((2.25, 0.55, 0.05), (2.2, 1.08, 0.5), (1.8, 0.38, -0.05)),
        *((x_m, 1.08, -0.08) for x_m in (1.0, 0.5, 0.0, -0.5, -1.0)),
        *((-1.8, 0.38, -0.05), (-2.35, 0.38, 0.04), (-2.4, 1.08, 0.45), (0.7, 1.08, 1.45), (-1.9, 1.08, 1.5)),
    ),
)


@functools.cache
def hmmwv_parts(published: bool) -> Parts:
    files = Files()
    parts = parts_of(files, Sheets._make(map(files.of_chronos, FILES)), published)
    corners = [_overlaid(corner, *divmod(place, 2), parts) for place, corner in enumerate(parts.corners)]
    return dataclasses.replace(parts, corners=corners, known_body=BODY, rigid_tire=RIGID_TIRE, settling_step_s=0.005)


def _overlaid(corner: Corner, axle: int, right: int, parts: Parts) -> Corner:
    sheet = copy.deepcopy(corner.suspension.sheet)
    for (part, key), points_in in _HARDPOINTS_IN.items():
        sheet.values[part][key] = (INCH_M * np.array(points_in[axle])).tolist()
    location_m = parts.sheets.file.sections("Axles")[axle].vector("Suspension Location")
    suspension = DoubleWishbone(sheet, location_m, -1 if right else 1, parts.published)
    shock = Law(damping_nspm=_SHOCK_DAMPING_NSPM[axle], mid_stroke_m=_SHOCK_MID_STROKE_M)
    suspension.struts[1] = suspension.struts[1]._replace(law=shock)
    return dataclasses.replace(corner, suspension=suspension, tire=corner.tire._replace(rating=_TIRE_RATING))
