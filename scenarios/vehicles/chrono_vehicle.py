"""What scenes on `pychrono.vehicle` share."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pychrono as chrono
import pychrono.vehicle as veh
from PIL import Image

from scenarios.multibody.assembly import wxyz, xyz
from scenarios.multibody.installation import vehicle_data_file
from terrain import Ground

# The published flat patch is 900 m wide, and Chrono gives less grip beyond its edge. No episode can leave this one.
_FLAT_SIZE_M = 400_000.0


def use_vehicle_data() -> None:
    folder = vehicle_data_file("hmmwv/hmmwv_chassis.obj").parents[1]
    chrono.SetChronoDataPath(f"{folder.parent}/")
    veh.SetVehicleDataPath(f"{folder}/")


def rigid_terrain(system: Any, ground: Ground, restitution: float) -> Any:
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


def chassis_sample(chassis: Any) -> tuple[Any, ...]:
    """The fields of CHASSIS_SAMPLE."""
    reference = chassis.GetFrameRefToAbs()
    return (
        xyz(reference.GetPos()),
        wxyz(reference.GetRot()),
        xyz(reference.GetPosDt()),
        xyz(reference.GetAngVelParent()),
        xyz(chassis.GetPosDt2()),
    )
