"""The keys of `collectors.m113`."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.versions import only_version
from scenarios.vehicles.settings import DrivingSettings
from scenarios.vehicles.tracked.parameters import Losses
from scenarios.vehicles.tracked.vehicle import AUDIT_BOUNDS, IDENTIFIED, TrackedVehicle

_MODEL_VERSION = 1


@dataclass(frozen=True, config=CHECKED)
class M113(DrivingSettings):
    """The rolling resistance is each track's, for each m/s. The turning resistance is for each rad/s of yaw rate,
    and stands in for the shoes' sideways friction in a turn unless `skid` is `coulomb`.
    """

    skid: Literal["reference", "coulomb"] = "reference"
    rolling_resistance_nspm: Annotated[Number, Field(ge=0, le=1e5)] = IDENTIFIED.rolling_resistance_nspm
    turning_resistance_nms: Annotated[Number, Field(ge=0, le=1e6)] = IDENTIFIED.turning_resistance_nms
    model_version: Annotated[int, only_version(_MODEL_VERSION)] = _MODEL_VERSION
    MODEL: ClassVar[str] = "tracked"
    KIND = "m113"
    _AUDIT_BOUNDS = AUDIT_BOUNDS

    def _vehicle(self) -> TrackedVehicle:
        losses = Losses(self.skid == "coulomb", self.rolling_resistance_nspm, self.turning_resistance_nms)
        return TrackedVehicle(losses, self._payload)
