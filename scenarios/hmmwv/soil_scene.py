"""The HMMWV on deformable soil."""

from typing import ClassVar

from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED
from scenarios.hmmwv.scene import Hmmwv
from scenarios.wheeled.hmmwv_overlay import RIGID_TIRE
from scenarios.wheeled.soil_scene import OnSoil


@dataclass(frozen=True, config=CHECKED)
class HmmwvOnSoil(OnSoil, Hmmwv):
    fixed_keys: ClassVar[tuple[str, ...]] = (*Hmmwv.fixed_keys, "tire_stiffness_scale")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_tire(RIGID_TIRE)
