"""The keys of `collectors.m113`."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.names import stable_name
from collect_base.types import Json
from collect_base.versions import only_version
from scenarios.vehicles.settings import DrivingSettings
from scenarios.vehicles.tracked.parameters import Build
from scenarios.vehicles.tracked.specification import REFERENCE_SKID, VARIANTS
from scenarios.vehicles.tracked.vehicle import AUDIT_BOUNDS, TrackedVehicle

_MODEL_VERSION = 2
_DEFECTS = {
    1: "version 1 of the tracked model is neither a real M113 nor the published one (it has one weak gear, skids ten "
    "times too easily and rolls away on any slope, but lacks the published drift); collect it anew"
}


@dataclass(frozen=True, config=CHECKED)
class M113(DrivingSettings):
    """The rolling resistance is a share of the weight, and a force on each track for each m/s.

    The turning resistance is the reference skid's, for each rad/s of yaw rate, so setting it chooses that skid.
    """

    skid: Literal["reference", "coulomb"] | None = None
    rolling_resistance_nspm: Annotated[Number, Field(ge=0, le=1e5)] | None = None
    turning_resistance_nms: Annotated[Number, Field(ge=0, le=1e6)] | None = None
    model_version: Annotated[int, only_version(_MODEL_VERSION)] = _MODEL_VERSION
    rolling_resistance: Annotated[Number, Field(ge=0, le=0.5)] | None = None
    MODEL: ClassVar[str] = "tracked"
    KIND = "m113"
    _AUDIT_BOUNDS = AUDIT_BOUNDS

    @property
    def fixed_keys(self) -> tuple[str, ...]:  # type: ignore[override]
        return *DrivingSettings.fixed_keys, *["turning_resistance_nms"] * (self._following_physics["skid"] == "coulomb")

    @classmethod
    def known_defects(cls, settings: Json) -> str | None:
        if stable_name(settings["engine"]["_target_"]) == "scenarios.ChronoVehicle":
            return None
        return _DEFECTS.get(settings.get("model_version", 1))

    def _vehicle(self) -> TrackedVehicle:
        keys = dict(self._following_physics)
        skid = REFERENCE_SKID._replace(turning_resistance_nms=keys.pop("turning_resistance_nms"))
        variant = VARIANTS[self._physics]._replace(**keys)
        build = Build(self._physics == "published", variant, skid, self._payload, self._actuation, self._shell)
        return TrackedVehicle(build, self.reverse)

    @property
    def _of_physics(self) -> Json:
        variant = VARIANTS[self._physics]
        keys = "rolling_resistance", "rolling_resistance_nspm", "shift_time_s", "drag_area_m2"
        return {key: getattr(variant, key) for key in keys} | {
            "skid": variant.skid if self.turning_resistance_nms is None else "reference",
            "turning_resistance_nms": REFERENCE_SKID.turning_resistance_nms,
        }
