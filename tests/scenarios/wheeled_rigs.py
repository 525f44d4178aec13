"""Drive wheeled vehicles, and change their files."""

import json

import numpy as np

from collectors import simulate
from scenarios.multibody.installation import read_vehicle_json
from scenarios.vehicles.wheeled.columns import TIRES

MASSES_KG = {"patrol": 2581.3, "sedan": 1671.3, "polaris": 1378.3, "gator": 906.2}
NAMED = "hmmwv", *MASSES_KG
SEDAN = "sedan/vehicle/Sedan_Vehicle.json"
WISHBONE = "sedan/suspension/Sedan_DoubleWishbone.json"
CHASSIS = "sedan/chassis/Sedan_Chassis.json"
TIRE = "sedan/tire/Sedan_TMeasyTire.json"


def drive(vehicle, chosen, *overrides):
    """The columns of an episode that must reach its end."""
    table, notes = simulate("wheeled", f"vehicle={vehicle}", *overrides, scenario=chosen)
    assert notes["end_reason"] == "time_limit"
    return {name: table[name].to_numpy() for name in table.column_names[4:]}


def tires(rows, suffix):
    return np.array([rows[f"{tire}_{suffix}"] for tire in TIRES])


def loads_n(rows):
    return tires(rows, "force_world_z_n")


def largest_spike_mps2(rows):
    """How far any row's acceleration lies beyond both of its neighbours'."""
    each = np.array([rows[f"acc_body_{axis}_mps2"] for axis in "xyz"])
    return np.abs(each[:, 1:-1] - np.median([each[:, :-2], each[:, 1:-1], each[:, 2:]], axis=0)).max()


def edited(folder, name, changes=None):
    """One of Chrono's files, written under `folder`. Keys are paths with slashes between; None removes one."""
    values = read_vehicle_json(name)
    for path, value in (changes or {}).items():
        *sections, key = path.split(" / ")
        part = values
        for section in sections:
            part = part[int(section) if isinstance(part, list) else section]
        if value is None:
            del part[key]
        else:
            part[key] = value
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text("// a comment, as Chrono's files have\n" + json.dumps(values))
    return folder / name


def variant(folder, name, changes, vehicle=SEDAN):
    """The override for a vehicle with one changed file, which it finds before Chrono's own."""
    path = edited(folder, vehicle)
    edited(folder, name, changes)
    return f"vehicle.file={path}"
