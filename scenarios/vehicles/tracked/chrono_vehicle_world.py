"""`engine=chrono_vehicle`: Chrono::Vehicle's shoe-by-shoe M113, running as in the published collector."""

import dataclasses
from typing import Any

import pychrono as chrono
import pychrono.vehicle as veh

from collect_base.types import Json
from scenarios.health.endings import check_start
from scenarios.multibody.assembly import Assembly, xyz
from scenarios.multibody.backends import ChronoVehicle
from scenarios.multibody.masses import Masses
from scenarios.rollout import roll_out
from scenarios.scene import Progress
from scenarios.vehicles.running.chrono_vehicle import ChronoVehicleWorld, use_vehicle_data
from scenarios.vehicles.running.recording import Chassis, record_travel
from scenarios.vehicles.running.site import height_at
from scenarios.vehicles.running.spawn import BRAKED
from scenarios.vehicles.running.support import Support
from scenarios.vehicles.running.world import Setup
from scenarios.vehicles.tracked.columns import WHEELS, M113Row
from scenarios.vehicles.tracked.parameters import BODY, DROP_SETTLING_S, add_arm, load_parts

# Shoes need a real box to stand on, so flat ground has the published edge here.
_PUBLISHED_PATCH: dict[str, Any] = {"length_m": 600.0, "width_m": 600.0, "keep_within_fraction": 0.9}
_PUBLISHED_ITERATIONS = 100


class ShoeByShoeWorld(ChronoVehicleWorld):
    def __init__(self, setup: Setup, backend: ChronoVehicle, progress: Progress) -> None:
        if not setup.ground.bounded:
            patch = Support(dataclasses.replace(setup.ground, **_PUBLISHED_PATCH))
            setup = dataclasses.replace(setup, support=patch)
        model = _m113(height_at(setup.ground, 0, 0) + backend.drop_height_m)
        super().__init__(setup, M113Row, BODY, model, restitution=0.2)
        stations_m = load_parts().stations_m
        self._wheels = [
            (self._vehicle.GetTrackAssembly(side).GetRoadWheel(station).GetBody(), float(z_m))
            for side in (veh.LEFT, veh.RIGHT)
            for station, (_, z_m) in enumerate(stations_m)
        ]
        self.tick = -round(DROP_SETTLING_S / setup.step_s)
        roll_out(self, BRAKED, 0, lambda _: progress(0.0))
        self._played.clear()
        if self.end:
            check_start(self.end.reason, 0, "give it level ground at the origin")

    def notes(self) -> Json:
        return {"settle_time_s": DROP_SETTLING_S} | super().notes()

    def _synchronize(self, time_s: float) -> None:
        self._model.Synchronize(time_s, self._inputs)

    def _record_running_gear(self, row: Any, chassis: Chassis) -> None:
        sprockets_radps = map(self._vehicle.GetDriveline().GetSprocketSpeed, (veh.LEFT, veh.RIGHT))
        row.left_sprocket_speed_radps, row.right_sprocket_speed_radps = sprockets_radps
        for name, (wheel, design_z_m) in zip(WHEELS, self._wheels, strict=True):
            record_travel(row[f"suspension_{name}"], chassis, xyz(wheel.GetPos()), xyz(wheel.GetPosDt()), design_z_m)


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
