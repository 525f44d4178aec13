"""The HMMWV scene, as the published datasets have it."""

from collections.abc import Iterable

from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED
from collect_base.types import Json
from scenarios.multibody.backends import Core
from scenarios.wheeled.base_scene import OnWheels
from scenarios.wheeled.hmmwv_overlay import BODY, PROPULSION, hmmwv_parts
from scenarios.wheeled.parts import Parts

# Of the empty vehicle, in the chassis reference frame. Planning must do without Chrono's files.
_MASS_KG, _CENTRE_X_M, _HALF_WHEELBASE_M = 2573.1, 0.048, 1.651
# With less, the springs' sag alone tips it over.
_LEAST_AXLE_SHARE = 0.02


@dataclass(frozen=True, config=CHECKED)
class Hmmwv(OnWheels):
    KIND = "hmmwv"
    _LARGEST_CORE_STEP_S = 0.005
    _FASTEST_START_MPS = 20.0
    _BODY = BODY
    _PROPULSION = PROPULSION

    def __post_init__(self) -> None:
        super().__post_init__()
        centre_x_m = (_MASS_KG * _CENTRE_X_M + self.payload_kg * self.payload_x_m) / (_MASS_KG + self.payload_kg)
        if (1 - abs(centre_x_m) / _HALF_WHEELBASE_M) / 2 < _LEAST_AXLE_SHARE:
            raise ValueError(
                f"payload_kg={self.payload_kg:g} at payload_x_m={self.payload_x_m:g} would tip the vehicle over; "
                "move it towards 0, or lighten it"
            )

    @property
    def _vehicle_parts(self) -> Parts:
        return hmmwv_parts(self._is_published)

    def data_files(self) -> Iterable[str]:
        files = super().data_files()
        return files if isinstance(self.engine, Core) else ()

    def published_config(self) -> Json:
        return {
            "vehicle": {
                "model": "HMMWV_Full",
                "contact_method": "SMC",
                "chassis_fixed": False,
                "engine_model": "SHAFTS",
                "transmission_model": "AUTOMATIC_SHAFTS",
                "drive_type": "AWD",
                "steering_type": "PITMAN_ARM",
                "tire_model": "TMEASY",
            },
            "terrain": self.terrain.published_config(),
            "logging": {"include_tire_channels": True},
        }
