"""What scenes on `pychrono.vehicle` share."""

import copy
import tempfile
from abc import abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
import pychrono as chrono
import pychrono.vehicle as veh
from PIL import Image

from collect_base.records import Row
from collect_base.types import Floats, Json, Structured
from scenarios.health.statuses import RUNNING
from scenarios.multibody.assembly import contact_curvature, wxyz, xyz
from scenarios.multibody.installation import vehicle_data_file
from scenarios.vehicles.body import Body
from scenarios.vehicles.running.checks import Margins, chassis_status, margin_notes
from scenarios.vehicles.running.journey import travel
from scenarios.vehicles.running.recording import Chassis, record_chassis
from scenarios.vehicles.running.world import Setup, VehicleWorld
from terrain import Ground

# The published flat patch is 900 m wide, and Chrono gives less grip beyond its edge. No episode can leave this one.
_FLAT_SIZE_M = 400_000.0


def use_vehicle_data() -> Path:
    folder = vehicle_data_file("hmmwv/hmmwv_chassis.obj").parents[1]
    chrono.SetChronoDataPath(f"{folder.parent}/")
    veh.SetVehicleDataPath(f"{folder}/")
    return folder


def rigid_terrain(system: Any, ground: Ground, restitution: float) -> Any:
    if ground.friction_map:
        raise ValueError("Chrono::Vehicle's terrain has one friction; use engine=core")
    material = chrono.ChContactMaterialSMC()
    material.SetFriction(ground.friction)
    material.SetRestitution(restitution)
    material.SetYoungModulus(2e7)
    terrain = veh.RigidTerrain(system)
    if not ground.heights_m.any():
        size_m = (ground.length_m, ground.width_m) if ground.bounded else (_FLAT_SIZE_M, _FLAT_SIZE_M)
        terrain.AddPatch(material, chrono.CSYSNORM, *size_m, 1.0, False, 1.0, False)
    else:
        # Chrono reads height maps from files only. Sixteen bits hold every 8-bit and 16-bit map exactly.
        lowest_m, highest_m = ground.height_range_m or (float(ground.heights_m.min()), float(ground.heights_m.max()))
        levels = np.round((ground.heights_m[::-1] - lowest_m) / (highest_m - lowest_m or 1.0) * 65535)
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder, "map.png"))
            Image.fromarray(levels.astype(np.uint16)).save(path)
            terrain.AddPatch(material, chrono.CSYSNORM, path, ground.length_m, ground.width_m, lowest_m, highest_m)
    terrain.Initialize()
    return terrain


class ChronoVehicleWorld(VehicleWorld):
    """Chrono::Vehicle holds state that cannot be saved, so a snapshot is the commands so far.

    Looking must not synchronise the vehicle, so what only that computes is one step old in an observation.
    """

    def __init__(
        self, setup: Setup, row: type[Row], body: Body, model: Any, restitution: float, vehicle: Any = None
    ) -> None:
        super().__init__(setup, row, body)
        self._model, self._vehicle, self._margins = model, vehicle or model.GetVehicle(), Margins()
        self._terrain, self._inputs = rigid_terrain(model.GetSystem(), setup.ground, restitution), veh.DriverInputs()
        self._inputs.m_clutch = 0.0
        self._values[:, [place for name, place in self.places.items() if "friction" in name]] = setup.ground.friction

    def notes(self) -> Json:
        return margin_notes(self._margins)

    @abstractmethod
    def _synchronize(self, time_s: float) -> None: ...

    @abstractmethod
    def _record_running_gear(self, row: Any, chassis: Chassis) -> None: ...

    def _wheels_status(self) -> int:
        return RUNNING

    def _take_steps(self, commands: Floats, only_look: bool, rows: Structured) -> tuple[int, int, int]:
        body, command, reverse = self._model.GetChassisBody(), tuple(commands[0, :3].tolist()), commands[0, 3:].sum()
        reference = body.GetFrameRefToAbs()
        pose = xyz(reference.GetPos()), wxyz(reference.GetRot())
        if status := chassis_status(self.site, self._margins, self.tick, *pose) or self._wheels_status():
            return self.tick, 0, status
        journey = copy.deepcopy(self.journey) if only_look else self.journey
        (*chosen, _), status = travel(
            self.site, journey, self.tick, (*command, reverse), *pose, xyz(reference.GetPosDt())
        )
        if status:
            return self.tick, 0, status
        command = tuple(chosen)
        if not only_look:
            self._inputs.m_steering, self._inputs.m_throttle, self._inputs.m_braking = command
            self._terrain.Synchronize(time_s := self._model.GetSystem().GetChTime())
            self._synchronize(time_s)
        since = self.tick - self.setup.recorded.start
        if recording := only_look or (since >= 0 and since % self.setup.recorded.step == 0):
            chassis = *pose, xyz(reference.GetPosDt()), xyz(reference.GetAngVelParent()), xyz(body.GetPosDt2())
            row, engine, gearbox = rows.view(np.recarray)[0], self._vehicle.GetEngine(), self._vehicle.GetTransmission()
            record_chassis(row, command, chassis)
            row.applied_steering, row.applied_throttle, row.applied_braking = command
            row.gear, row.driveshaft_torque_nm = gearbox.GetCurrentGear(), gearbox.GetOutputDriveshaftTorque()
            row.engine_speed_radps, row.engine_torque_nm = engine.GetMotorSpeed(), engine.GetOutputMotorshaftTorque()
            self._record_running_gear(row, chassis)
        if not only_look:
            with contact_curvature():
                self._terrain.Advance(self.tick_s)
                self._model.Advance(self.tick_s)
        return self.tick + (not only_look), int(recording), RUNNING
