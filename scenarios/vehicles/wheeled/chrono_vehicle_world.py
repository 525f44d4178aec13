"""`engine=chrono_vehicle`: a vehicle's files on Chrono's `WheeledVehicle`, and the HMMWV as `HMMWV_Full`."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

import pychrono as chrono
import pychrono.vehicle as veh

from collect_base.types import Floats, Structured
from collect_base.vectors import Vector
from scenarios.health.statuses import MET_AN_EDGE, RUNNING
from scenarios.multibody.assembly import xyz
from scenarios.multibody.backends import ChronoVehicle
from scenarios.vehicles.powertrain.gearbox_data import TURNING_BACK_MPS
from scenarios.vehicles.running.checks import wheel_fits
from scenarios.vehicles.running.chrono_vehicle import ChronoVehicleWorld, use_vehicle_data
from scenarios.vehicles.running.recording import Chassis
from scenarios.vehicles.running.site import height_at
from scenarios.vehicles.running.world import Setup
from scenarios.vehicles.sheet import Sheet
from scenarios.vehicles.wheeled.columns import WHEELS, WheeledRow
from scenarios.vehicles.wheeled.files.hmmwv_overlay import hmmwv_parts
from scenarios.vehicles.wheeled.files.parts import Parts
from scenarios.vehicles.wheeled.step.recording import record_corner, record_wheel

_PLACES = [(axle, side) for axle in (0, 1) for side in (veh.LEFT, veh.RIGHT)]


def start_on_chrono_vehicle(
    setup: Setup, backend: ChronoVehicle, parts: Parts, dropped_z_m: float
) -> "ChronoWheeledWorld":
    """The point at `dropped_z_m` in the chassis reference frame starts at the drop height."""
    ground_m = height_at(setup.ground, 0, 0) - dropped_z_m
    if parts is hmmwv_parts(True):
        hmmwv = _hmmwv(backend, ground_m)
        return ChronoWheeledWorld(setup, parts, hmmwv, hmmwv.GetVehicle())
    vehicle = _from_files(backend, parts, ground_m)
    return ChronoWheeledWorld(setup, parts, vehicle, vehicle)


class ChronoWheeledWorld(ChronoVehicleWorld):
    def __init__(self, setup: Setup, parts: Parts, model: Any, vehicle: Any) -> None:
        super().__init__(setup, WheeledRow, parts.body(parts.wheel_centres_m), model, restitution=0.01, vehicle=vehicle)
        self._design_z_m = parts.wheel_centres_m[:, 2].tolist()
        self._radii_m = [corner.tire.radius_m for corner in parts.corners]
        self._wants_reverse = self._in_reverse = False

    def _take_steps(self, commands: Floats, only_look: bool, rows: Structured) -> tuple[int, int, int]:
        self._wants_reverse = bool((commands[0, 3:] >= 0.5).any())
        return super()._take_steps(commands, only_look, rows)

    def _synchronize(self, time_s: float) -> None:
        if self._wants_reverse != self._in_reverse:
            self._turn_back()
        self._model.Synchronize(time_s, self._inputs, self._terrain)

    def _turn_back(self) -> None:
        """By the rule of our own gearbox."""
        rims_mps = [self._spin_radps(place) * radius_m for place, radius_m in zip(_PLACES, self._radii_m, strict=True)]
        if (max(rims_mps) if self._wants_reverse else -min(rims_mps)) >= TURNING_BACK_MPS:
            self._inputs.m_throttle = 0.0
            return
        self._in_reverse, modes = self._wants_reverse, veh.ChAutomaticTransmission
        mode = modes.DriveMode_REVERSE if self._in_reverse else modes.DriveMode_FORWARD
        self._vehicle.GetTransmission().asAutomatic().SetDriveMode(mode)

    def _wheels_status(self) -> int:
        wheels = zip(map(self._centre_and_axis, _PLACES), self._radii_m, strict=True)
        fit = all(wheel_fits(self.site, self._margins, *disc, radius_m) for disc, radius_m in wheels)
        return RUNNING if fit else MET_AN_EDGE

    def _record_running_gear(self, row: Any, chassis: Chassis) -> None:
        row["driver_reverse"] = self._wants_reverse
        for wheel, place, design_z_m, radius_m in zip(WHEELS, _PLACES, self._design_z_m, self._radii_m, strict=True):
            tire, columns = self._vehicle.GetTire(*place), row[f"tire_{wheel}"]
            load, (centre_m, axis) = tire.ReportTireForce(self._terrain), self._centre_and_axis(place)
            centre_mps, spin_radps = xyz(self._vehicle.GetSpindleLinVel(*place)), self._spin_radps(place)
            record_wheel(columns, axis, centre_mps, spin_radps, radius_m, (xyz(load.force), xyz(load.moment)))
            columns["longitudinal_slip"], columns["slip_angle_rad"] = tire.GetLongitudinalSlip(), tire.GetSlipAngle()
            columns["camber_angle_rad"], columns["deflection_m"] = tire.GetCamberAngle(), tire.GetDeflection()
            record_corner(row[f"suspension_{wheel}"], chassis, axis, centre_m, centre_mps, design_z_m)

    def _spin_radps(self, place: tuple[int, int]) -> float:
        return self._vehicle.GetSpindleAngVel(*place).Dot(chrono.ChVector3d(*self._centre_and_axis(place)[1]))

    def _centre_and_axis(self, place: tuple[int, int]) -> tuple[Vector, Vector]:
        return xyz(self._vehicle.GetSpindlePos(*place)), xyz(self._vehicle.GetSpindleRot(*place).GetAxisY())


def _from_files(backend: ChronoVehicle, parts: Parts, height_m: float) -> Any:
    data_folder, sheets = use_vehicle_data().resolve(), parts.sheets

    def path_of(sheet: Sheet) -> str:
        return str(parts.files.source(sheet).path.resolve())

    # Chrono puts its data folder before every name in a vehicle file.
    renamed = parts.files.renamed(sheets.file, lambda sheet: os.path.relpath(path_of(sheet), data_folder))
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "vehicle.json")).write_text(json.dumps(renamed))
        vehicle = veh.WheeledVehicle(str(path), chrono.ChContactMethod_SMC, False, False)
    vehicle.Initialize(chrono.ChCoordsysd(chrono.ChVector3d(0, 0, height_m + backend.drop_height_m), chrono.QUNIT))
    vehicle.GetChassis().SetFixed(False)
    engine, transmission = (
        veh.ReadEngineJSON(path_of(sheets.engine)),
        veh.ReadTransmissionJSON(path_of(sheets.transmission)),
    )
    vehicle.InitializePowertrain(veh.ChPowertrainAssembly(engine, transmission))
    for place in _PLACES:
        tire = veh.ReadTireJSON(path_of(sheets.rear_tire if place[0] else sheets.tire))
        if backend.tire_step_size_s:
            tire.SetStepsize(backend.tire_step_size_s)
        vehicle.InitializeTire(tire, vehicle.GetWheel(*place), chrono.VisualizationType_NONE)
    vehicle.GetSystem().SetCollisionSystemType(chrono.ChCollisionSystem.Type_BULLET)
    vehicle.GetSystem().SetNumThreads(1, 1, 1)
    return vehicle


def _hmmwv(backend: ChronoVehicle, ground_m: float) -> Any:
    use_vehicle_data()
    hmmwv = veh.HMMWV_Full()
    hmmwv.SetContactMethod(chrono.ChContactMethod_SMC)
    hmmwv.SetChassisFixed(False)
    hmmwv.SetInitPosition(chrono.ChCoordsysd(chrono.ChVector3d(0, 0, ground_m + backend.drop_height_m), chrono.QUNIT))
    hmmwv.SetEngineType(veh.EngineModelType_SHAFTS)
    hmmwv.SetTransmissionType(veh.TransmissionModelType_AUTOMATIC_SHAFTS)
    hmmwv.SetDriveType(veh.DrivelineTypeWV_AWD)
    hmmwv.SetSteeringType(veh.SteeringTypeWV_PITMAN_ARM)
    hmmwv.SetTireType(veh.TireModelType_TMEASY)
    if backend.tire_step_size_s:
        hmmwv.SetTireStepSize(backend.tire_step_size_s)
    hmmwv.Initialize()
    hmmwv.GetSystem().SetCollisionSystemType(chrono.ChCollisionSystem.Type_BULLET)
    hmmwv.GetSystem().SetNumThreads(1, 1, 1)
    return hmmwv
