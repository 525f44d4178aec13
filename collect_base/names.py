"""The names by which configs and records know our classes. Each package exports these, wherever the class lives."""

import pkgutil
from collections.abc import Iterator
from typing import Any

# With the module under which release 202ab71 could record the class too
_NAMES = {
    "drivers.ArmRecipe": "drivers.arm",
    "drivers.HmmwvManeuvers": "drivers.hmmwv",
    "drivers.HmmwvRecipe": "drivers.hmmwv",
    "drivers.HmmwvSoilRecipe": "drivers.hmmwv",
    "drivers.Joystick": "drivers.joystick",
    "drivers.OrnsteinUhlenbeck": "drivers.ou",
    "drivers.TabletopRecipe": "drivers.joystick",
    "drivers.Toss": "drivers.toss",
    "drivers.TrackedManeuvers": "drivers.tracked",
    "drivers.TrackedRecipe": "drivers.tracked",
    "drivers.UniformTargets": "drivers.arm",
    "drivers.Waypoints": "drivers.waypoints",
    "drivers.WorkspaceCoverage": "drivers.arm_coverage",
    "scenarios.ChronoVehicle": "scenarios.engines",
    "scenarios.Core": "scenarios.engines",
    "scenarios.Simulation": "scenarios.base",
    "scenarios.arm.Arm": "scenarios.arm.scene",
    "scenarios.hmmwv.Hmmwv": "scenarios.hmmwv.scene",
    "scenarios.hmmwv.HmmwvOnSoil": "scenarios.hmmwv.soil_scene",
    "scenarios.m113.M113": "scenarios.m113.scene",
    "scenarios.tabletop.Tabletop": "scenarios.tabletop.scene",
    "scenarios.wheeled.Vehicle": "scenarios.wheeled.choice",
    "scenarios.wheeled.Wheeled": "scenarios.wheeled.scene",
    "scenarios.wheeled.WheeledOnSoil": "scenarios.wheeled.scene",
    "terrain.Bumpy": "terrain.bumpy",
    "terrain.Crm": "terrain.crm.settings",
    "terrain.Flat": "terrain.flat",
    "terrain.Heightmap": "terrain.heightmap",
    "terrain.Rough": "terrain.rough",
    "terrain.Slope": "terrain.slope",
}
_ALIASES = {f"{module}.{name.rpartition('.')[2]}": name for name, module in _NAMES.items()}


def stable_name(target: object) -> str:
    """A `_target_` as we record it. A plugin's stays as it is."""
    dotted = str(target).replace(":", ".")
    return dotted if dotted in _NAMES else _ALIASES.get(dotted, str(target))


def is_ours(target: object) -> bool:
    return stable_name(target) in _NAMES


def name_of(kind: type) -> str:
    """The `_target_` that builds this class."""
    own = f"{kind.__module__}.{kind.__qualname__}"
    for name in _NAMES:
        if name.endswith(f".{kind.__qualname__}") and own.startswith(name.removesuffix(kind.__qualname__)):
            return name if kind is pkgutil.resolve_name(name) else own
    return own


def targets_in(record: Any) -> Iterator[str]:
    """Every `_target_` in some settings or scenario."""
    if isinstance(record, dict):
        if "_target_" in record:
            yield str(record["_target_"])
        for inner in record.values():
            yield from targets_in(inner)
