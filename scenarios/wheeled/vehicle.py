"""What a wheeled vehicle's kernel remembers: its parameters, its state and its working memory."""

from collections.abc import Sequence

import numpy as np

from collect_base.records import Parameters, Scratch, State, array_of
from collect_base.types import Floats, Integers
from scenarios.multibody.assembly import local_point, xyz
from scenarios.multibody.watch import Ledger, Watch, new_watch
from scenarios.vehicles.checks import Margins
from scenarios.wheeled.antiroll import Bars, new_bars
from scenarios.wheeled.layout import CHASSIS, CORNERS, MOST_BODIES
from scenarios.wheeled.model import Model
from scenarios.wheeled.powertrain import Powertrain, new_powertrain
from scenarios.wheeled.suspension import Suspension, new_suspension
from scenarios.wheeled.templates.steerings import Idler
from scenarios.wheeled.tire import Tire, new_tire
from scenarios.wheeled.wheel_spin import Driveline, Spin, SpinWork, new_driveline

# Both of the HMMWV's front wheels about their kingpins, rounded up, and the mass of one
_STEERED_KGM2, _STEERED_WHEEL_KG = 15.0, 72.0


class Steering(Parameters):
    """`lock` is the motor's angle or shift, and `inertia` what it moves. Without an idler arm, its axis is zero."""

    lock: float
    fastest_per_s: float
    inertia: float
    link: int
    idler_root_m: Floats
    idler_axis: Floats
    idler_tip_m: Floats


class Vehicle(Parameters):
    """`origin_m` is the chassis reference frame's, seen from the centre of mass."""

    origin_m: Floats
    on_soil: bool
    soil_depth_m: float
    rigid_radius_m: float
    # The body that each wheel's brake holds it to, and whether it does so about the chassis's axis
    brake_bodies: Integers
    brakes_inboard: Integers
    steering: Steering
    tires: Sequence[Tire]
    bars: Bars
    watch: Watch
    driveline: Driveline
    powertrain: Powertrain
    suspension: Suspension


class VehicleState(State):
    """`gear` counts from 0."""

    spin: Spin = Spin()
    steering: float = 0.0
    last_swing_j: float = 0.0
    gear: int = 0
    shift_time_s: float = 0.0
    held_nm: float = 0.0
    bar_damping_nm: Floats = np.zeros(2)
    ledger: Ledger = Ledger()
    margins: Margins = Margins()
    largest_idler_gap_m: float = 0.0


class VehicleWork(Scratch):
    """A wheel's load is a force and a moment about its centre. On soil, the caller fills them in before each step."""

    spin: SpinWork = SpinWork()
    wheel_loads: Floats = np.zeros((CORNERS, 6))
    wheels_radps: Floats = np.zeros(CORNERS)
    supply_w: float = 0.0


def new_vehicle(model: Model, soil_depth_m: float | None) -> Vehicle:
    """`model` must still be in its design pose."""
    parts, build, driveline = model.parts, model.build, new_driveline(model.parts)
    inboard = np.array([corner.brake.shaft_kgm2 > 0 for corner in parts.corners])
    return Vehicle(
        origin_m=-np.array(xyz(model.chassis.GetPos())),
        on_soil=soil_depth_m is not None,
        soil_depth_m=soil_depth_m or 0.0,
        rigid_radius_m=parts.rigid_tire.radius_m,
        brake_bodies=np.where(inboard, CHASSIS, [model.row_of(wheel.carrier) for wheel in model.wheels]),
        brakes_inboard=inboard.astype(int),
        steering=_new_steering(model),
        tires=array_of(*(new_tire(each.tire, build.tire_stiffness_scale, build.reverse) for each in parts.corners)),
        bars=new_bars(model),
        watch=new_watch(model.exchanged_bodies, model.ties, MOST_BODIES),
        driveline=driveline,
        powertrain=new_powertrain(parts, driveline),
        suspension=new_suspension(model),
    )


def _new_steering(model: Model) -> Steering:
    parts, steering = model.parts, model.parts.steering
    root_m, axis, tip_m = steering.idler or Idler(*np.zeros((3, 3)))
    # An arm turns about as far as the wheels.
    leverage = 1.0 if steering.idler or not steering.lock else np.linalg.norm(parts.wheel_locks_rad) / steering.lock
    return Steering(
        lock=steering.lock,
        fastest_per_s=steering.fastest_per_s,
        inertia=float(_STEERED_KGM2 * max(parts.corners[0].spindle_kg / _STEERED_WHEEL_KG, 1.0) * leverage**2),
        link=model.row_of(model.steering_link),
        idler_root_m=np.array(local_point(model.chassis, root_m)),
        idler_axis=axis,
        idler_tip_m=np.array(local_point(model.steering_link, tip_m)),
    )
