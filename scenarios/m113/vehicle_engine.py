"""`engine=chrono_vehicle`: drive Chrono::Vehicle's shoe-by-shoe M113 as the published collector does."""

import dataclasses
from typing import Any

import numpy as np
import pychrono as chrono
import pychrono.vehicle as veh

from scenarios.health.endings import check_start
from scenarios.m113.columns import SAMPLE
from scenarios.m113.parameters import BODY, DROP_SETTLING_S, add_arm
from scenarios.multibody.assembly import Assembly, contact_curvature, wxyz, xyz
from scenarios.multibody.backends import ChronoVehicle
from scenarios.multibody.masses import Masses
from scenarios.vehicles.chrono_vehicle import chassis_sample, rigid_terrain, use_vehicle_data
from scenarios.vehicles.course import END_REASONS, RUNNING, course_notes, height_at, new_course, status_at
from scenarios.vehicles.drive_loop import drive_to_the_end
from scenarios.vehicles.scene import Drive, Run

# Shoes need a real box to stand on, so flat ground has the published edge here.
_PUBLISHED_PATCH = {"length_m": 600.0, "width_m": 600.0, "keep_within_fraction": 0.9}
_PUBLISHED_ITERATIONS = 100


@contact_curvature()
def drive(engine: ChronoVehicle, run: Run) -> Drive:
    ground = run.ground if run.ground.bounded else dataclasses.replace(run.ground, **_PUBLISHED_PATCH)  # type: ignore[arg-type]
    course = new_course(ground, run.step_s, run.recorded, BODY)
    m113 = _m113(height_at(ground, 0, 0) + engine.drop_height_m)
    terrain = rigid_terrain(m113.GetSystem(), ground, restitution=0.2)
    chassis, driveline, inputs = m113.GetChassisBody(), m113.GetVehicle().GetDriveline(), veh.DriverInputs()
    inputs.m_clutch = 0.0
    samples = np.zeros(len(run.recorded), SAMPLE)

    def take_step(step: int, _: int) -> tuple[int, int]:
        reference = chassis.GetFrameRefToAbs()
        if status := status_at(course, ground.heights_m, step, xyz(reference.GetPos()), wxyz(reference.GetRot())):
            return step, status
        inputs.m_steering, inputs.m_throttle, inputs.m_braking = run.commands[step].tolist() if step >= 0 else (0, 0, 1)
        terrain.Synchronize(time_s := m113.GetSystem().GetChTime())
        m113.Synchronize(time_s, inputs)
        if step in run.recorded:
            sprockets_radps = [driveline.GetSprocketSpeed(side) for side in (veh.LEFT, veh.RIGHT)]
            samples[run.recorded.index(step)] = (*chassis_sample(chassis), sprockets_radps)
        terrain.Advance(run.step_s)
        m113.Advance(run.step_s)
        return step + 1, RUNNING

    for step in range(-round(DROP_SETTLING_S / run.step_s), 0):
        run.progress(0.0)
        check_start(END_REASONS[take_step(step, 0)[1]], 0, "give it level ground at the origin")
    return Drive(samples, *drive_to_the_end(run, take_step, lambda: chassis_sample(chassis)[:4]), course_notes(course))


def _m113(height_m: float) -> Any:
    use_vehicle_data()
    m113 = veh.M113()
    m113.SetContactMethod(chrono.ChContactMethod_SMC)
    m113.SetTrackShoeType(veh.TrackShoeType_SINGLE_PIN)
    m113.SetTrackBushings(False)
    m113.SetSuspensionBushings(False)
    m113.SetTrackStiffness(False)
    m113.SetDrivelineType(veh.DrivelineTypeTV_BDS)
    m113.SetBrakeType(veh.BrakeType_SHAFTS)
    m113.SetEngineType(veh.EngineModelType_SIMPLE)
    m113.SetChassisCollisionType(veh.CollisionType_NONE)
    m113.SetInitPosition(chrono.ChCoordsysd(chrono.ChVector3d(0, 0, height_m), chrono.QUNIT))
    m113.Initialize()

    assembly = Assembly(m113.GetSystem())
    assembly.weld(m113.GetChassisBody(), assembly.lump(add_arm(Masses(), (0, 0, height_m))))
    solver = chrono.ChSolverBB()
    solver.SetMaxIterations(_PUBLISHED_ITERATIONS)
    assembly.system.SetSolver(solver)
    assembly.system.SetCollisionSystemType(chrono.ChCollisionSystem.Type_BULLET)
    return m113
