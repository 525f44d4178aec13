"""Which vehicle: one that has a name here, or any files."""

import dataclasses
import functools
import logging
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
from scenarios.vehicles.sheet import Sheet
from scenarios.vehicles.wheeled.columns import SPINS
from scenarios.vehicles.wheeled.files.hmmwv_overlay import FILES, PROPULSION, hmmwv_parts
from scenarios.vehicles.wheeled.files.lookup import ASSETS, OF_CHRONO, Files
from scenarios.vehicles.wheeled.files.parts import Parts, Sheets, axles_of, parts_of
from scenarios.vehicles.wheeled.files.performance import SPIN_INERTIA_M2, propulsion_of
from scenarios.vehicles.wheeled.files.survey import doubts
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
# The sedan's body, its centre of mass in Chrono's file, and that in Chrono's C++ model of the same car
_SEDAN_CHASSIS, _FILES_CENTRE_M, _SEDAN_CENTRE_M = "Sedan chassis", [0.0, 0.0, 0.7], (0.0, 0.0, 0.2)
# Estimates of drag coefficient times frontal area, for each kind of body. The published HMMWV has no drag.
_DRAG_AREAS_M2 = {"patrol": 1.4, "sedan": 0.65, "polaris": 1.5, "gator": 1.2, "hmmwv": 0.0}


@dataclass(frozen=True, config=CHECKED)
class VehicleFiles:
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
        for doubt in () if self.is_plain else doubts(self.parts):
            logging.getLogger(__name__).warning(doubt)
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
        vehicle = files.open(self.file, "vehicle.file") if self.file else files.of_chronos(named["file"])
        front, rear = axles_of(vehicle)
        powertrain = vehicle.section("Powertrain") if self.file and vehicle.has("Powertrain") else None
        if powertrain and powertrain.has("Input File") and not (self.engine and self.transmission):
            raise powertrain.error(
                "Input File", "is Chrono 8's; give an Engine Input File and a Transmission Input File"
            )

        def part(key: str, section: Sheet | None, entry: str) -> Sheet:
            """That which the key names, or the vehicle's file; the user's copy of a named vehicle's; or Chrono's."""
            if name := given[key]:
                return files.open(name, f"vehicle.{key}", vehicle)
            if self.file and section and section.has(entry):
                return files.named_in(section, entry)
            for names in (_NAMED.get(self.name), *_NAMED.values()):
                if names and (own := files.near(vehicle, names[Sheets._fields.index(key)])):
                    return own
            if key in named:
                return files.of_chronos(named[key])
            raise ValueError(f"{self.file} names no {key.replace('_', ' ')}; add vehicle.{key}=PATH")

        sheets = Sheets(
            vehicle,
            *(part(key, powertrain, f"{key.title()} Input File") for key in ("engine", "transmission")),
            *(part(key, axle, "Tire Input File") for key, axle in (("tire", front), ("rear_tire", rear))),
        )
        parts = parts_of(files, sheets, published)
        for each in sheets:  # a dataset's copy may have been changed
            files.keep(each)
        return parts if published else _with_a_sedans_centre(parts)


def _with_a_sedans_centre(parts: Parts) -> Parts:
    """Chrono's file puts that body's mass 0.92 m above the road, where it rolls over before its tires slide.

    A copy of the file has the same fault, until its owner moves that mass or names the body otherwise.
    """
    if parts.chassis_sheet.values.get("Name") != _SEDAN_CHASSIS or [
        each.centre_m.tolist() for each in parts.chassis
    ] != [_FILES_CENTRE_M]:
        return parts
    body = parts.chassis[0]._replace(centre_m=np.array(_SEDAN_CENTRE_M))
    note = f"The sedan's centre of mass is at z = {body.centre_m[2]} m; Chrono's file has {_FILES_CENTRE_M[2]}."
    return dataclasses.replace(parts, chassis=[body], notes=(note,))


@functools.cache
def _named_parts(name: Name, published: bool) -> Parts:
    return hmmwv_parts(published) if name == "hmmwv" else VehicleFiles(name)._read(published)
