"""What the M113's kernel remembers: its parameters, its state and its working memory."""

from collect_base.records import Parameters, Scratch
from collect_base.types import Floats
from scenarios.multibody.watch import (
    Ledger,
    Watch,
    new_watch,
)
from scenarios.vehicles.contact.body import BodyWork, Scraping
from scenarios.vehicles.contact.hull import Hull
from scenarios.vehicles.contact.wading import Wading
from scenarios.vehicles.running.actuators import Actuators, Applied, new_actuators
from scenarios.vehicles.running.checks import Margins
from scenarios.vehicles.running.core_world import Machine
from scenarios.vehicles.running.journey import Journey
from scenarios.vehicles.tracked.band_contact import BandShape, BandSides, BandTouch, new_band_shape
from scenarios.vehicles.tracked.band_in_soil import BandInSoil
from scenarios.vehicles.tracked.drive import (
    Drive,
    DriveState,
    DriveWork,
    new_drive,
)
from scenarios.vehicles.tracked.model import Model
from scenarios.vehicles.tracked.parameters import Build
from scenarios.vehicles.tracked.running_gear import Band, Pulleys, RunningGear, new_running_gear
from scenarios.vehicles.tracked.shear import Pads, Shear, new_pads


class VehicleParameters(Parameters):
    """`origin_m` is the chassis reference frame's, seen from the centre of mass."""

    origin_m: Floats
    design_z_m: Floats
    drag_area_m2: float
    actuators: Actuators
    running_gear: RunningGear
    band: BandShape
    pads: Pads
    drive: Drive
    hull: Hull = Hull()
    watch: Watch


class VehicleState(DriveState):
    band: Band
    applied: Applied = Applied()
    sides: BandSides = BandSides()
    shear: Shear = Shear()
    scraping: Scraping = Scraping()
    wading: Wading = Wading()
    ledger: Ledger = Ledger()
    margins: Margins = Margins()
    journey: Journey = Journey()


class VehicleWork(Scratch):
    pulleys: Pulleys = Pulleys()
    touch: BandTouch = BandTouch()
    body: BodyWork = BodyWork()
    soil: BandInSoil = BandInSoil()
    drive: DriveWork = DriveWork()


type TrackedMachine = Machine[VehicleParameters, VehicleState, VehicleWork]


def new_vehicle(model: Model, build: Build, step_s: float) -> VehicleParameters:
    return VehicleParameters(
        origin_m=model.origin_m,
        design_z_m=model.wheel_centres_m[:, 2],
        drag_area_m2=build.variant.drag_area_m2,
        actuators=new_actuators(build.actuation, step_s),
        running_gear=new_running_gear(model, build.variant),
        band=new_band_shape(model.parts, build.variant.tension_n, step_s),
        pads=new_pads(model.parts, build, step_s),
        drive=new_drive(model.parts, build, model.weight_n),
        watch=new_watch(model.bodies, model.ties),
    )
