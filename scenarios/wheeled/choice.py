"""Which vehicle: one that has a name here, or any files."""

import dataclasses
import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED
from collect_base.plugins import digest
from collect_base.types import Json
from scenarios.health.audit import Gearing, Propulsion
from scenarios.wheeled.columns import SPINS
from scenarios.wheeled.files import ASSETS, OF_CHRONO, Files
from scenarios.wheeled.hmmwv_overlay import FILES, PROPULSION, hmmwv_parts
from scenarios.wheeled.parts import Parts, Sheets, axles_of, parts_of
from scenarios.wheeled.performance import SPIN_INERTIA_M2, propulsion_of
from scenarios.wheeled.sheet import Sheet
from terrain.base import DATASET_FOLDER

Name = Literal["patrol", "sedan", "polaris", "gator", "hmmwv", "custom"]
File = Annotated[str, Field(min_length=1)] | None


def _in(start: str, *names: str) -> tuple[str, ...]:
    """The last is the tire of both axles, unless there are two."""
    return tuple(f"{start}{name}.json" for name in (*names, names[-1])[: len(Sheets._fields)])


_SIMPLE_MAP = "AutomaticTransmissionSimpleMap"
# In the order of `Sheets`
_NAMED = {
    "patrol": _in("Nissan_Patrol/json/suv_", "Vehicle", "EngineShafts", "AutomaticTransmissionShafts", "TMeasyTire"),
    "sedan": _in(
        "sedan/",
        *("vehicle/Sedan_Vehicle", "powertrain/Sedan_EngineSimpleMap", f"powertrain/Sedan_{_SIMPLE_MAP}"),
        "tire/Sedan_TMeasyTire",
    ),
    "polaris": _in("Polaris/Polaris", "", "_EngineSimpleMap", f"_{_SIMPLE_MAP}", "_TMeasyTire"),
    "gator": _in("gator/json/Gator_", "Vehicle", "EngineSimple", _SIMPLE_MAP, "TMeasyTireFront", "TMeasyTireRear"),
    "hmmwv": FILES,
}
# As `propulsion_of` gives them, for verifying without Chrono's files
_PROPULSIONS = {
    "patrol": Propulsion(58.1, SPINS, SPIN_INERTIA_M2, Gearing(19.2, 2.4, (0.2205, 0.2205, 0.0, 0.0))),
    "sedan": Propulsion(112.0, SPINS, SPIN_INERTIA_M2, Gearing(66.6, 14.8, (0.0, 0.0, 0.1633, 0.1633))),
    "polaris": Propulsion(62.5, SPINS, SPIN_INERTIA_M2, Gearing(36.8, 4.0, (0.0826,) * 4)),
    "gator": Propulsion(15.7, SPINS, SPIN_INERTIA_M2, Gearing(8.0, 4.6, (0.0, 0.0, 0.1588, 0.1588))),
    "hmmwv": PROPULSION,
}
# That of Chrono's C++ model of the same car
_SEDAN_CHASSIS, _SEDAN_CENTRE_M = "sedan/chassis/Sedan_Chassis.json", (0.0, 0.0, 0.2)
# Estimates of drag coefficient times frontal area, for each kind of body. The published HMMWV has no drag.
_DRAG_AREAS_M2 = {"patrol": 1.4, "sedan": 0.65, "polaris": 1.5, "gator": 1.2, "hmmwv": 0.0}


@dataclass(frozen=True, config=CHECKED)
class Vehicle:
    """A file that is set replaces the named vehicle's own. `tire` is also the rear one, unless that is set."""

    name: Name = "custom"
    file: File = None
    engine: File = None
    transmission: File = None
    tire: File = None
    rear_tire: File = None

    fixed_keys = ("name", *Sheets._fields)

    def __post_init__(self) -> None:
        if self.name == "custom" and not self.file:
            raise ValueError("vehicle=custom needs Chrono's JSON files; add vehicle.file=PATH")
        if self.name == "hmmwv" and not self.is_plain:
            raise ValueError("vehicle=hmmwv is Chrono's C++ model, and takes no other files; use vehicle=custom")

    @property
    def is_plain(self) -> bool:
        """A named vehicle as it comes. Planning for it needs none of Chrono's files."""
        return not any(getattr(self, key) for key in Sheets._fields)

    @functools.cached_property
    def parts(self) -> Parts:
        return _named_parts(self.name, False) if self.is_plain else self._read(published=False)

    @functools.cached_property
    def published_parts(self) -> Parts:
        return _named_parts(self.name, True) if self.is_plain else self._read(published=True)

    @property
    def drag_area_m2(self) -> float:
        """The files have none. Other files get a drag coefficient of 0.5, on the front of their body's box."""
        if self.name != "custom":
            return _DRAG_AREAS_M2[self.name]
        parts = self.parts
        _, width_m, top_m = parts.body(parts.wheel_centres_m).outline_m.max(axis=0).tolist()
        return round(0.5 * 2 * width_m * (top_m - parts.lowest_m), 2)

    @property
    def propulsion(self) -> Propulsion:
        return _PROPULSIONS[self.name] if self.is_plain else propulsion_of(self.parts)

    def label(self) -> str:
        """For ids and names. Other files give another label."""
        if self.is_plain:
            return self.name
        stem = self.name if self.name != "custom" else Path(self.file or "").stem
        words = re.sub(r"[^a-z0-9]+", "_", stem.lower())[:32].strip("_")
        return "_".join(filter(None, [words, digest(" ".join(self._kept))[:6]]))

    def assets(self) -> dict[str, Callable[[], bytes]]:
        copies = self.parts.files.copies if self._kept else {}
        return {f"{ASSETS}/{name}": functools.partial(bytes, content) for name, content in copies.items()}

    def pinned(self) -> Json:
        """A user's files become the dataset's copies, whose names say what they hold."""
        return {
            key: f"{DATASET_FOLDER}{ASSETS}/{name}" if name in self.parts.files.copies else OF_CHRONO + name
            for key, name in zip(Sheets._fields, self._kept, strict=False)
        }

    @functools.cached_property
    def _kept(self) -> list[str]:
        return [] if self.is_plain else [self.parts.files.keep(sheet) for sheet in self.parts.sheets]

    @functools.cached_property
    def _contents(self) -> dict[Path, bytes]:
        """So that it stays the same vehicle while its files are edited."""
        return {}

    def _read(self, published: bool) -> Parts:
        files, given = Files(self._contents), dataclasses.asdict(self) | {"rear_tire": self.rear_tire or self.tire}
        named = dict(zip(Sheets._fields, _NAMED.get(self.name, ()), strict=False))

        def sheet(key: str, section: Sheet | None = None, entry: str = "") -> Sheet:
            if name := given[key]:
                return files.open(name, f"vehicle.{key}")
            if key in named:
                return files.of_chronos(named[key])
            if section and section.has(entry):
                return files.named_in(section, entry)
            raise ValueError(f"{self.file} names no {key.replace('_', ' ')}; add vehicle.{key}=PATH")

        front, rear = axles_of(vehicle := sheet("file"))
        powertrain = vehicle.section("Powertrain") if vehicle.has("Powertrain") else None
        sheets = Sheets(
            vehicle,
            *(sheet(key, powertrain, f"{key.title()} Input File") for key in ("engine", "transmission")),
            *(sheet(key, axle, "Tire Input File") for key, axle in (("tire", front), ("rear_tire", rear))),
        )
        parts = parts_of(files, sheets, published)
        for each in sheets:  # a dataset's copy may have been changed
            files.keep(each)
        return parts if published else _with_a_sedans_centre(parts)


def _with_a_sedans_centre(parts: Parts) -> Parts:
    """Chrono's own file puts that body's mass 0.92 m above the road, where it rolls over before its tires slide."""
    if _SEDAN_CHASSIS not in parts.files.of_chrono:
        return parts
    [body] = parts.chassis
    return dataclasses.replace(parts, chassis=[body._replace(centre_m=np.array(_SEDAN_CENTRE_M))])


@functools.cache
def _named_parts(name: Name, published: bool) -> Parts:
    return hmmwv_parts(published) if name == "hmmwv" else Vehicle(name)._read(published)
