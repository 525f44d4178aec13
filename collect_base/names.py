"""The table of the classes that a record may name: ours, and the plugins that the user has asked for.

Importing a module runs it, and a record may be a download. So `class_named` only looks names up, and `trust` is the one
place that imports a plugin. Each package exports our classes under these names, wherever they live.
"""

import pkgutil
from collections.abc import Iterable, Iterator
from typing import Any

from collect_base import PACKAGES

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
_plugins: dict[str, Any] = {}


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


def class_named(target: object) -> Any:
    if isinstance(target, type):
        return target
    if is_ours(target):
        return pkgutil.resolve_name(stable_name(target))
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
