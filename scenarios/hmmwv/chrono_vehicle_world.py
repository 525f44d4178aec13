"""`engine=chrono_vehicle`: Chrono::Vehicle's `HMMWV_Full`, running as in the published collector."""

from typing import Any

import pychrono as chrono
import pychrono.vehicle as veh

from collect_base.vectors import Vector
from scenarios.health.statuses import MET_AN_EDGE, RUNNING
from scenarios.hmmwv.columns import TIRE_RADIUS_M, WHEELS, HmmwvRow
from scenarios.hmmwv.parameters import BODY, load_parts
from scenarios.hmmwv.recording import record_corner, record_wheel
from scenarios.multibody.assembly import xyz
from scenarios.multibody.backends import ChronoVehicle
from scenarios.vehicles.checks import wheel_fits
from scenarios.vehicles.chrono_vehicle import ChronoVehicleWorld, use_vehicle_data
from scenarios.vehicles.course import height_at
from scenarios.vehicles.recording import Chassis
from scenarios.vehicles.world import Setup

_PLACES = [(axle, side) for axle in (0, 1) for side in (veh.LEFT, veh.RIGHT)]


class HmmwvFullWorld(ChronoVehicleWorld):
    def __init__(self, setup: Setup, backend: ChronoVehicle) -> None:
        super().__init__(setup, HmmwvRow, BODY, _hmmwv(backend, height_at(setup.ground, 0, 0)), restitution=0.01)
        self._design_z_m = load_parts().wheel_centres_m[:, 2].tolist()

    def _synchronize(self, time_s: float) -> None:
        self._model.Synchronize(time_s, self._inputs, self._terrain)

    def _wheels_status(self) -> int:
        ground = self.course, self.setup.ground.heights_m, self._margins
        fit = all(wheel_fits(*ground, *self._centre_and_axis(place), TIRE_RADIUS_M) for place in _PLACES)
        return RUNNING if fit else MET_AN_EDGE

    def _record_running_gear(self, row: Any, chassis: Chassis) -> None:
        for wheel, place, design_z_m in zip(WHEELS, _PLACES, self._design_z_m, strict=True):
            tire, columns = self._vehicle.GetTire(*place), row[f"tire_{wheel}"]
            load, (centre_m, axis) = tire.ReportTireForce(self._terrain), self._centre_and_axis(place)
            centre_mps = xyz(self._vehicle.GetSpindleLinVel(*place))
            spin_radps = self._vehicle.GetSpindleAngVel(*place).Dot(chrono.ChVector3d(*axis))
            record_wheel(columns, axis, centre_mps, spin_radps, (xyz(load.force), xyz(load.moment)), False)
            columns["longitudinal_slip"], columns["slip_angle_rad"] = tire.GetLongitudinalSlip(), tire.GetSlipAngle()
            columns["camber_angle_rad"], columns["deflection_m"] = tire.GetCamberAngle(), tire.GetDeflection()
            record_corner(row[f"suspension_{wheel}"], chassis, axis, centre_m, centre_mps, design_z_m)

    def _centre_and_axis(self, place: tuple[int, int]) -> tuple[Vector, Vector]:
        return xyz(self._vehicle.GetSpindlePos(*place)), xyz(self._vehicle.GetSpindleRot(*place).GetAxisY())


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
