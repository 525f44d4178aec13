"""What the HMMWV's kernel remembers: its parameters, its state and its working memory."""

import math

import numpy as np

from collect_base.records import Parameters, Scratch, State
from collect_base.types import Floats
from scenarios.hmmwv.layout import CORNERS
from scenarios.hmmwv.model import Model
from scenarios.hmmwv.powertrain import Powertrain, new_powertrain
from scenarios.hmmwv.suspension import Suspension, new_suspension
from scenarios.hmmwv.tire import Tire, new_tire
from scenarios.hmmwv.wheel_spin import Driveline, Spin, SpinWork, new_driveline
from scenarios.multibody.assembly import xyz
from scenarios.multibody.watch import Ledger, Watch, new_watch
from scenarios.vehicles.checks import Margins


class Vehicle(Parameters):
    """`origin_m` is the chassis reference frame's, seen from the centre of mass."""

    origin_m: Floats
    steering_lock_rad: float
    suspension: Suspension
    powertrain: Powertrain
    tire: Tire
    driveline: Driveline
    idler_root_m: Floats
    idler_axis: Floats
    idler_tip_m: Floats
    watch: Watch
    on_soil: bool
    soil_depth_m: float


class VehicleState(State):
    """`gear` counts from 0."""

    spin: Spin = Spin()
    steering: float = 0.0
    last_swing_j: float = 0.0
    gear: int = 0
    shift_time_s: float = 0.0
    ledger: Ledger = Ledger()
    margins: Margins = Margins()
    largest_idler_gap_m: float = 0.0


class VehicleWork(Scratch):
    """A wheel's load is a force and a moment about its centre. On soil, the caller fills them in before each step."""

    spin: SpinWork = SpinWork()
    wheel_loads: Floats = np.zeros((CORNERS, 6))


def new_vehicle(model: Model, soil_depth_m: float | None) -> Vehicle:
    """`model` must still be in its design pose."""
    parts = model.parts
    return Vehicle(
        origin_m=-np.array(xyz(model.chassis.GetPos())),
        steering_lock_rad=math.radians(parts.steering["Revolute Joint"]["Maximum Angle (deg)"]),
        suspension=new_suspension(model),
        powertrain=new_powertrain(parts),
        tire=new_tire(parts, model.build.tire_stiffness_scale),
        driveline=new_driveline(parts),
        idler_root_m=np.array(model.idler.root_m),
        idler_axis=model.idler.axis,
        idler_tip_m=np.array(model.idler.tip_m),
        watch=new_watch(model.exchanged_bodies, model.ties),
        on_soil=soil_depth_m is not None,
        soil_depth_m=soil_depth_m or 0.0,
    )
