"""`engine=chrono_vehicle`: drive Chrono::Vehicle's `HMMWV_Full` as the published collector does."""

from typing import Any

import numpy as np
import pychrono as chrono
import pychrono.vehicle as veh

from scenarios.hmmwv.columns import SAMPLE, TIRE_RADIUS_M
from scenarios.hmmwv.parameters import BODY
from scenarios.multibody.assembly import wxyz, xyz
from scenarios.multibody.backends import ChronoVehicle
from scenarios.vehicles.chrono_vehicle import chassis_sample, rigid_terrain, use_vehicle_data
from scenarios.vehicles.course import MET_AN_EDGE, RUNNING, course_notes, height_at, new_course, status_at, wheel_fits
from scenarios.vehicles.drive_loop import drive_to_the_end
from scenarios.vehicles.scene import Drive, Run

_WHEELS = [(axle, side) for axle in (0, 1) for side in (veh.LEFT, veh.RIGHT)]


def drive(engine: ChronoVehicle, run: Run) -> Drive:
    ground, commands, step_s, recorded = run[:4]
    course = new_course(ground, step_s, recorded, BODY)
    hmmwv = _hmmwv(engine, height_at(ground, 0, 0))
    terrain = rigid_terrain(hmmwv.GetSystem(), ground, restitution=0.01)
    vehicle, chassis, inputs = hmmwv.GetVehicle(), hmmwv.GetChassisBody(), veh.DriverInputs()
    inputs.m_clutch = 0.0
    samples = np.zeros(len(recorded), SAMPLE)

    def take_step(step: int, _: int) -> tuple[int, int]:
        reference = chassis.GetFrameRefToAbs()
        if status := status_at(course, ground.heights_m, step, xyz(reference.GetPos()), wxyz(reference.GetRot())):
            return step, status
        for wheel in _WHEELS:
            centre_m, axis = xyz(vehicle.GetSpindlePos(*wheel)), xyz(vehicle.GetSpindleRot(*wheel).GetAxisY())
            if not wheel_fits(course, ground.heights_m, centre_m, axis, TIRE_RADIUS_M):
                return step, MET_AN_EDGE
        time_s = hmmwv.GetSystem().GetChTime()
        inputs.m_steering, inputs.m_throttle, inputs.m_braking = commands[step].tolist()
        terrain.Synchronize(time_s)
        hmmwv.Synchronize(time_s, inputs, terrain)
        if step in recorded:
            tires = (_tire_sample(vehicle, terrain, axle, side) for axle, side in _WHEELS)
            samples[recorded.index(step)] = (*chassis_sample(chassis), *tires)
        terrain.Advance(step_s)
        hmmwv.Advance(step_s)
        return step + 1, RUNNING

    return Drive(samples, *drive_to_the_end(run, take_step, lambda: chassis_sample(chassis)[:4]), course_notes(course))


def _hmmwv(engine: ChronoVehicle, ground_m: float) -> Any:
    use_vehicle_data()
    hmmwv = veh.HMMWV_Full()
    hmmwv.SetContactMethod(chrono.ChContactMethod_SMC)
    hmmwv.SetChassisFixed(False)
    hmmwv.SetInitPosition(chrono.ChCoordsysd(chrono.ChVector3d(0, 0, ground_m + engine.drop_height_m), chrono.QUNIT))
    hmmwv.SetEngineType(veh.EngineModelType_SHAFTS)
    hmmwv.SetTransmissionType(veh.TransmissionModelType_AUTOMATIC_SHAFTS)
    hmmwv.SetDriveType(veh.DrivelineTypeWV_AWD)
    hmmwv.SetSteeringType(veh.SteeringTypeWV_PITMAN_ARM)
    hmmwv.SetTireType(veh.TireModelType_TMEASY)
    if engine.tire_step_size_s:
        hmmwv.SetTireStepSize(engine.tire_step_size_s)
    hmmwv.Initialize()
    hmmwv.GetSystem().SetCollisionSystemType(chrono.ChCollisionSystem.Type_BULLET)
    hmmwv.GetSystem().SetNumThreads(1, 1, 1)
    return hmmwv


def _tire_sample(vehicle: Any, terrain: Any, axle: int, side: int) -> tuple[Any, ...]:
    tire = vehicle.GetTire(axle, side)
    load = tire.ReportTireForce(terrain)
    axis = vehicle.GetSpindleRot(axle, side).GetAxisY()
    return (
        tire.GetLongitudinalSlip(),
        tire.GetSlipAngle(),
        tire.GetCamberAngle(),
        tire.GetDeflection(),
        vehicle.GetSpindleAngVel(axle, side).Dot(axis),
        xyz(load.force),
        xyz(load.moment),
        xyz(axis),
        xyz(vehicle.GetSpindleLinVel(axle, side)),
    )
