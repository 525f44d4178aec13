"""The table of the classes that a record may name: ours, and the plugins that the user has asked for.

Importing a module runs it, and a record may be a download. So `class_named` only looks names up, and `trust` is the one
place that imports a plugin. Our classes keep their recorded names, wherever they live.
"""

import pkgutil
from collections.abc import Iterable, Iterator
from typing import Any

from collect_base import PACKAGES

# With the module that has each, and its name there if that is another
_HOMES = {
    "drivers.ArmRecipe": "drivers.arm",
    "drivers.Demonstrations": "drivers.joystick",
    "drivers.HmmwvManeuvers": "drivers.hmmwv",
    "drivers.HmmwvRecipe": "drivers.hmmwv",
    "drivers.HmmwvSoilRecipe": "drivers.hmmwv",
    "drivers.Joystick": "drivers.joystick",
    "drivers.OrnsteinUhlenbeck": "drivers.ou",
    "drivers.Routes": "drivers.routes",
    "drivers.TabletopRecipe": "drivers.joystick",
    "drivers.Toss": "drivers.toss",
    "drivers.TrackedManeuvers": "drivers.tracked",
    "drivers.TrackedRecipe": "drivers.tracked",
    "drivers.UniformTargets": "drivers.arm",
    "drivers.Waypoints": "drivers.waypoints",
    "drivers.WorkspaceCoverage": "drivers.arm_coverage",
    "scenarios.ChronoVehicle": "scenarios.multibody.backends",
    "scenarios.Core": "scenarios.multibody.backends",
    "scenarios.Simulation": "scenarios.scene",
    "scenarios.TraverseRecipe": "scenarios.vehicles.traverse",
    "scenarios.arm.Arm": "scenarios.arm.scene",
    "scenarios.hmmwv.Hmmwv": "scenarios.vehicles.wheeled.settings",
    "scenarios.m113.M113": "scenarios.vehicles.tracked.settings",
    "scenarios.tabletop.Tabletop": "scenarios.tabletop.scene",
    "scenarios.wheeled.Vehicle": "scenarios.vehicles.wheeled.files.choice:VehicleFiles",
    "scenarios.wheeled.Wheeled": "scenarios.vehicles.wheeled.settings",
    "terrain.Arena": "terrain.arena",
    "terrain.Bumpy": "terrain.bumpy",
    "terrain.Crm": "terrain.crm.settings",
    "terrain.Flat": "terrain.flat",
    "terrain.Heightmap": "terrain.heightmap",
    "terrain.Rough": "terrain.rough",
    "terrain.Scm": "terrain.scm.settings",
    "terrain.Slope": "terrain.slope",
}
_PATHS = {
    name: home.replace(":", ".") if ":" in home else f"{home}.{name.rpartition('.')[2]}"
    for name, home in _HOMES.items()
}
# A user may type a class's own path, and stored records have these names too.
_NAMES = {path: name for name, path in _PATHS.items()} | {
    "scenarios.base.Simulation": "scenarios.Simulation",
    "scenarios.engines.ChronoVehicle": "scenarios.ChronoVehicle",
    "scenarios.engines.Core": "scenarios.Core",
    "scenarios.hmmwv.HmmwvOnSoil": "scenarios.hmmwv.Hmmwv",
    "scenarios.hmmwv.scene.Hmmwv": "scenarios.hmmwv.Hmmwv",
    "scenarios.hmmwv.soil_scene.HmmwvOnSoil": "scenarios.hmmwv.Hmmwv",
    "scenarios.m113.scene.M113": "scenarios.m113.M113",
    "scenarios.wheeled.WheeledOnSoil": "scenarios.wheeled.Wheeled",
}
_plugins: dict[str, Any] = {}


def stable_name(target: object) -> str:
    """A `_target_` as we record it. A plugin's stays as it is."""
    dotted = str(target).replace(":", ".")
    return dotted if dotted in _HOMES else _NAMES.get(dotted, str(target))


def is_ours(target: object) -> bool:
    return stable_name(target) in _HOMES


def name_of(kind: type) -> str:
    """The `_target_` that builds this class."""
    return stable_name(f"{kind.__module__}.{kind.__qualname__}")


def path_of(target: object) -> str:
    """Where to import it from."""
    return _PATHS.get(stable_name(target), str(target))


def is_trusted_plugin(target: object) -> bool:
    return str(target) in _plugins


def class_named(target: object) -> Any:
    if isinstance(target, type):
        return target
    if is_ours(target):
        return pkgutil.resolve_name(path_of(target))
    if str(target) not in _plugins:
        raise ValueError(f"{target} is no class of chrono-collect's, and your command does not name it; add --trust")
    return _plugins[str(target)]


def recorded_name(target: object) -> str:
    """A class that the caller's own code hands over, such as a notebook's, is trusted under this name."""
    if isinstance(target, type):
        _plugins[str(target)] = target
    return stable_name(target)


def trust(targets: Iterable[str], key: str = "_target_") -> None:
    """Import these plugins. They must come from the user's own command or code, or have the user's `--trust`."""
    for target in (each for each in targets if not is_ours(each)):
        try:
            _plugins[target] = pkgutil.resolve_name(target)
        except (ImportError, AttributeError, ValueError) as error:
            package = target.partition(".")[0]
            clash = f"{package} is chrono-collect's own package, so name yours otherwise"
            remedy = clash if package in PACKAGES else "put its module on PYTHONPATH"
            raise ValueError(f"cannot import {key}={target} ({error}); {remedy}") from None


def targets_in(record: Any) -> Iterator[str]:
    """Every `_target_` in some settings or scenario, but for those that are classes already."""
    if isinstance(record, dict):
        if "_target_" in record and not isinstance(record["_target_"], type):
            yield str(record["_target_"])
        record = list(record.values())
    if isinstance(record, list):
        for inner in record:
            if isinstance(inner, dict | list):
                yield from targets_in(inner)
