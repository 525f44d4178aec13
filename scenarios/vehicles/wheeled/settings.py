"""The keys of `collectors.wheeled`, and its preset `collectors.hmmwv`."""

import dataclasses
from abc import abstractmethod
from typing import Annotated, ClassVar, Literal, get_args

from pydantic import BeforeValidator, Field, InstanceOf, StrictBool
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.types import Json
from collect_base.versions import only_version
from scenarios.vehicles.body import pinned_shell
from scenarios.vehicles.settings import DrivingSettings
from scenarios.vehicles.wheeled.conventions import FOR_ANY_VEHICLE, OF_THE_PUBLISHED_SETS, Conventions
from scenarios.vehicles.wheeled.files.choice import VehicleFiles
from scenarios.vehicles.wheeled.files.parts import Build
from scenarios.vehicles.wheeled.vehicle import AS_IN_CHRONO, WheeledVehicle
from terrain import Crm

_MODEL_VERSION = 3
_DEFECTS = {
    1: "version 1 of the wheeled model has untrue tires and powertrains (a coasting vehicle stops and rolls back, "
    "standing tires stay wound up or push along their sliding, and a gear shift is a one-row spike; the Polaris makes "
    "energy, the sedan has no rev limit and is top-heavy, and the Gator pulls to the right on tires that are too small "
    "and grip too well); collect it anew"
}
_SOIL_DEFECTS = "version 1 of the soil model gives about half the traction at its default spacing, and no wheel digs in"
_PUBLISHED_DEFECTS = (
    "physics=published keeps Chrono's defects (an engine that is given by maps has no rev limit, "
    "and a SimpleDriveline makes energy)"
)
# Chrono's files give no time for a shift. Automatic gearboxes take a few tenths of a second.
_CORRECTED: Json = {"exact_joints": True, "drive_reaction": True, "shift_time_s": 0.3}
# Of the empty HMMWV, in the chassis reference frame. Planning must do without Chrono's files.
_MASS_KG, _CENTRE_X_M, _HALF_WHEELBASE_M = 2573.1, 0.048, 1.651
# With less, the springs' sag alone tips it over.
_LEAST_AXLE_SHARE = 0.02


_Differential = Literal["front", "centre", "rear"]


def _locks(value: object) -> object:
    if isinstance(value, bool) or (
        isinstance(value, list | tuple) and all(each in get_args(_Differential) for each in value)
    ):
        return value
    raise ValueError("should be true, false, or a list of some of [front,centre,rear]")


@dataclass(frozen=True, config=CHECKED)
class _WheeledSettings(DrivingSettings):
    """The keys that may be None follow `physics`."""

    exact_joints: StrictBool | None = None
    model_version: Annotated[int, only_version(_MODEL_VERSION)] = _MODEL_VERSION
    MODEL: ClassVar[str] = "wheeled"
    tire_stiffness_scale: Annotated[Number, Field(ge=0.4, le=2)] = 1.0
    _: dataclasses.KW_ONLY
    lock_differentials: Annotated[StrictBool | tuple[_Differential, ...], BeforeValidator(_locks)] = False
    drive_reaction: StrictBool | None = None

    _CONVENTIONS: ClassVar[Conventions]

    @property
    @abstractmethod
    def _files(self) -> VehicleFiles: ...

    @property
    def fixed_keys(self) -> tuple[str, ...]:  # type: ignore[override]
        unfelt = ["tire_stiffness_scale"] * (
            isinstance(self.terrain, Crm) or getattr(self.terrain, "rigid_tires", False)
        )
        return *DrivingSettings.fixed_keys, "vehicle", *unfelt

    @classmethod
    def known_defects(cls, settings: Json) -> str | None:
        terrain = settings.get("terrain") or {}
        is_coarse = terrain.get("method") == "staggered" and terrain.get("model_version", 1) == 1
        defects = _DEFECTS.get(settings.get("model_version", 1))
        return "; ".join(filter(None, [_SOIL_DEFECTS * is_coarse, defects])) or None

    def pinned(self) -> Json:
        """The dataset's copies of a user's files have no meshes."""
        if self._shell.corners_m or self._files.is_plain:
            return super().pinned()
        return super().pinned() | {
            "body": pinned_shell(self._shell._replace(corners_m=self._files.parts.hull_corners_m))
        }

    def folder_words(self) -> tuple[str, ...]:
        return *super().folder_words(), *["locked"] * bool(self.lock_differentials)

    def _vehicle(self) -> WheeledVehicle:
        build = Build(
            payload=self._payload,
            tire_stiffness_scale=self.tire_stiffness_scale,
            actuation=self._actuation,
            locked=self.lock_differentials,
            shell=self._shell,
            **self._following_physics,
        )
        return WheeledVehicle(self._files, self._physics == "published", build, self._CONVENTIONS, self.reverse)

    @property
    def _of_physics(self) -> Json:
        return AS_IN_CHRONO if self._physics == "published" else _CORRECTED | {"drag_area_m2": self._files.drag_area_m2}


@dataclass(frozen=True, config=CHECKED)
class Wheeled(_WheeledSettings):
    _: dataclasses.KW_ONLY
    vehicle: InstanceOf[VehicleFiles]
    payload_x_m: Annotated[Number, Field(ge=-3, le=3)] = 0.0
    payload_z_m: Annotated[Number, Field(ge=-1, le=1.5)] = 0.0
    KIND = "wheeled"
    _CONVENTIONS, _AUDIT_BOUNDS = FOR_ANY_VEHICLE, FOR_ANY_VEHICLE.audit_bounds

    @property
    def _files(self) -> VehicleFiles:
        return self.vehicle

    def config_words(self) -> tuple[str, ...]:
        return (self.vehicle.label(),)

    @classmethod
    def known_defects(cls, settings: Json) -> str | None:
        is_chronos = settings.get("physics") == "published" and settings["vehicle"]["name"] not in ("hmmwv", "patrol")
        return super().known_defects(settings) or (_PUBLISHED_DEFECTS if is_chronos else None)


@dataclass(frozen=True, config=CHECKED)
class Hmmwv(_WheeledSettings):
    KIND = "hmmwv"
    _CONVENTIONS, _AUDIT_BOUNDS = OF_THE_PUBLISHED_SETS, OF_THE_PUBLISHED_SETS.audit_bounds

    def __post_init__(self) -> None:
        super().__post_init__()
        centre_x_m = (_MASS_KG * _CENTRE_X_M + self.payload_kg * self.payload_x_m) / (_MASS_KG + self.payload_kg)
        if (1 - abs(centre_x_m) / _HALF_WHEELBASE_M) / 2 < _LEAST_AXLE_SHARE:
            raise ValueError(
                f"payload_kg={self.payload_kg:g} at payload_x_m={self.payload_x_m:g} would tip the vehicle over; "
                "move it towards 0, or lighten it"
            )

    @property
    def _files(self) -> VehicleFiles:
        return VehicleFiles("hmmwv")
