"""What a wheeled vehicle's kernel remembers: its parameters, its state and its working memory."""

from collections.abc import Sequence

import numpy as np

from collect_base.records import Parameters, Scratch, array_of
from collect_base.types import Floats, Integers
from scenarios.multibody.assembly import local_point, xyz
from scenarios.multibody.watch import Ledger, Watch, new_watch
from scenarios.vehicles.contact.body import BodyWork, Scraping
from scenarios.vehicles.contact.hull import Hull
from scenarios.vehicles.contact.pressure import Sidewall
from scenarios.vehicles.contact.wading import Wading
from scenarios.vehicles.contact.wheel import TireWork, new_tire_work
from scenarios.vehicles.powertrain.engine import Powertrain, new_powertrain
from scenarios.vehicles.powertrain.gearbox import Gearbox, new_gearbox
from scenarios.vehicles.powertrain.power import PowerState
from scenarios.vehicles.running.actuators import Actuators, Applied, new_actuators
from scenarios.vehicles.running.checks import Margins
from scenarios.vehicles.running.core_world import Machine
from scenarios.vehicles.running.journey import Journey
from scenarios.vehicles.wheeled.layout import CHASSIS, CORNERS, MOST_BODIES
from scenarios.vehicles.wheeled.model import Model
from scenarios.vehicles.wheeled.powertrain.driveline import Driveline, new_driveline
from scenarios.vehicles.wheeled.step.antiroll import Bars, new_bars
from scenarios.vehicles.wheeled.step.suspension import Suspension, new_suspension
from scenarios.vehicles.wheeled.templates.steerings import Idler
from scenarios.vehicles.wheeled.tires.tire import Tire, new_tire
from scenarios.vehicles.wheeled.tires.wheel_spin import Spin, SpinWork


class Steering(Parameters):
    """`lock` is the motor's angle or shift, and `wheel_lock_rad` how far that turns the wheels.

    Without an idler arm, its axis is zero.
    """

    lock: float
    wheel_lock_rad: float
    link: int
    idler_root_m: Floats
    idler_axis: Floats
    idler_tip_m: Floats


class VehicleParameters(Parameters):
    """`origin_m` is the chassis reference frame's, seen from the centre of mass. `published` is as in `Parts`."""

    origin_m: Floats
    published: bool
    drag_area_m2: float
    drive_reaction: bool
    # The body that each wheel's brake holds it to, and whether it does so about the chassis's axis
    brake_bodies: Integers
    brakes_inboard: Integers
    actuators: Actuators
    steering: Steering
    tires: Sequence[Tire]
    hull: Hull = Hull()
    bars: Bars
    watch: Watch
    driveline: Driveline
    gearbox: Gearbox
    powertrain: Powertrain
    suspension: Suspension


class VehicleState(PowerState):
    """`held_nm` is the driveshaft torque that Chrono's simple driveline remembers."""

    spin: Spin = Spin()
    applied: Applied = Applied()
    held_nm: float = 0.0
    sidewalls: Sequence[Sidewall] = array_of(Sidewall(), copies=CORNERS)
    scraping: Scraping = Scraping()
    wading: Wading = Wading()
    journey: Journey = Journey()
    bar_damping_nm: Floats = np.zeros(2)
    ledger: Ledger = Ledger()
    margins: Margins = Margins()
    largest_idler_gap_m: float = 0.0


class InSoil(Scratch):
    """Of one wheel. Its sinkage is as if it did not give way."""

    force_n: Floats = np.zeros(3)
    moment_nm: Floats = np.zeros(3)
    deflection_m: float = 0.0
    sinkage_m: float = 0.0


class VehicleWork(Scratch):
    """A wheel's load is a force and a moment about its centre."""

    spin: SpinWork = SpinWork()
    tires: TireWork = new_tire_work(CORNERS)
    body: BodyWork = BodyWork()
    soil: Sequence[InSoil] = array_of(InSoil(), copies=CORNERS)
    wheel_loads: Floats = np.zeros((CORNERS, 6))
    supply_w: float = 0.0


type WheeledMachine = Machine[VehicleParameters, VehicleState, VehicleWork]


def new_vehicle(model: Model, step_s: float) -> VehicleParameters:
    """`model` must still be in its design pose."""
    parts, build, driveline = model.parts, model.build, new_driveline(model.parts, model.build.locked)
    inboard = np.array([corner.brake.shaft_kgm2 > 0 for corner in parts.corners])
    engine, transmission = parts.engine, parts.transmission
    driveshaft_kgm2 = 1 / float(
        np.linalg.solve(driveline.inertia_kgm2, driveline.torque_weights) @ driveline.speed_weights
    )
    return VehicleParameters(
        origin_m=-np.array(xyz(model.chassis.GetPos())),
        published=parts.published,
        drag_area_m2=build.drag_area_m2,
        drive_reaction=build.drive_reaction,
        brake_bodies=np.where(inboard, CHASSIS, [model.row_of(wheel.carrier) for wheel in model.wheels]),
        brakes_inboard=inboard.astype(int),
        actuators=new_actuators(build.actuation, step_s),
        steering=_new_steering(model),
        tires=array_of(
            *(new_tire(each, build.tire_stiffness_scale, model.weight_n / CORNERS, step_s) for each in parts.corners)
        ),
        bars=new_bars(model),
        watch=new_watch(model.exchanged_bodies, model.ties, MOST_BODIES),
        driveline=driveline,
        gearbox=new_gearbox(
            engine, transmission, parts.published, build.shift_time_s, parts.driveshaft_rad_per_m, model.weight_n
        ),
        powertrain=new_powertrain(engine, transmission.converter, parts.published, driveshaft_kgm2),
        suspension=new_suspension(model),
    )


def _new_steering(model: Model) -> Steering:
    parts, steering = model.parts, model.parts.steering
    root_m, axis, tip_m = steering.idler or Idler(*np.zeros((3, 3)))
    return Steering(
        lock=steering.lock,
        wheel_lock_rad=max(map(abs, parts.wheel_locks_rad)),
        link=model.row_of(model.steering_link),
        idler_root_m=np.array(local_point(model.chassis, root_m)),
        idler_axis=axis,
        idler_tip_m=np.array(local_point(model.steering_link, tip_m)),
    )
