"""The scenes of any wheeled vehicle, on rigid ground and on soil."""

import dataclasses
import logging
from collections.abc import Callable
from typing import Annotated, ClassVar

from pydantic import Field, InstanceOf
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.types import Floats, Json
from drivers.policy import Policy
from drivers.suiting import suited
from scenarios.health.audit import Propulsion
from scenarios.multibody.backends import Core
from scenarios.multibody.masses import NO_PAYLOAD, Payload
from scenarios.wheeled import survey
from scenarios.wheeled.base_scene import OnWheels
from scenarios.wheeled.choice import Vehicle
from scenarios.wheeled.columns import SPINS
from scenarios.wheeled.parts import Parts
from scenarios.wheeled.performance import SPIN_INERTIA_M2, performance_of
from scenarios.wheeled.soil_scene import OnSoil

_PUBLISHED_DEFECTS = (
    "physics=published keeps Chrono's defects (an engine that is given by maps has no rev limit, "
    "and a SimpleDriveline makes energy)"
)
_FASTEST_START_MPS = 30.0


@dataclass(frozen=True, config=CHECKED)
class Wheeled(OnWheels):
    """Vehicles' reference frames differ, so the payload's place is from the chassis's centre of mass."""

    _: dataclasses.KW_ONLY
    vehicle: InstanceOf[Vehicle]
    payload_x_m: Annotated[Number, Field(ge=-3, le=3)] = 0.0
    payload_z_m: Annotated[Number, Field(ge=-1, le=1.5)] = 0.0

    KIND = "wheeled"
    fixed_keys: ClassVar[tuple[str, ...]] = (*OnWheels.fixed_keys, "vehicle")
    _LARGEST_CORE_STEP_S = 0.002
    # The body's shape is a setting, so only the running world holds it against the ground.
    _BODY = None
    # A g at 100 m/s, where the vehicle's files are lost, or it has Chrono's powertrain, which knows no bounds
    _PROPULSION = Propulsion(1000.0, SPINS, SPIN_INERTIA_M2)

    @property
    def _vehicle_parts(self) -> Parts:
        return self.vehicle.published_parts if self._is_published else self.vehicle.parts

    def check_installation(self) -> None:
        """Other files or a payload may make a vehicle that cannot be built, or cannot stand."""
        super().check_installation()
        if isinstance(self.engine, Core) and (self.payload_kg or not self.vehicle.is_plain):
            from scenarios.wheeled.world import poses_at_rest

            poses_at_rest(self.engine.chosen_solver, self._vehicle_parts, self._build.for_settling)
            for unread in survey.unread_keys(self._vehicle_parts):
                logging.getLogger(__name__).warning(unread)

    def survey_lines(self, only_planning: bool) -> list[str]:
        """Planning for a named vehicle must do without Chrono's files."""
        if self.vehicle.is_plain and only_planning:
            return []
        line = f"{self.vehicle.label()}: {survey.summary(self._vehicle_parts, self.terrain.friction)}"
        return [line, *(() if self.vehicle.is_plain else survey.origins(self._vehicle_parts))]

    def assets(self) -> dict[str, Callable[[], bytes]]:
        return super().assets() | self.vehicle.assets()

    def published_config(self) -> Json:
        return {
            "vehicle": {"model": self.vehicle.name, "tire_model": "TMEASY"},
            "terrain": self.terrain.published_config(),
            "logging": {"include_tire_channels": True},
        }

    @classmethod
    def known_defects(cls, settings: Json) -> str | None:
        is_chronos = settings.get("physics") == "published" and settings["vehicle"]["name"] not in ("hmmwv", "patrol")
        return super().known_defects(settings) or (_PUBLISHED_DEFECTS if is_chronos else None)

    @property
    def _propulsion(self) -> Propulsion | None:
        return None if self._is_published else self.vehicle.propulsion

    @property
    def _own_drag_area_m2(self) -> float:
        return self.vehicle.drag_area_m2

    @property
    def _dropped_z_m(self) -> float:
        return self._vehicle_parts.lowest_m

    @property
    def _fastest_start_mps(self) -> float:
        return min(round(0.9 * self._vehicle_parts.handling.top_speed_mps, 1), _FASTEST_START_MPS)

    @property
    def _payload(self) -> Payload:
        if not self.payload_kg:
            return NO_PAYLOAD
        x_m, y_m, z_m = self._vehicle_parts.chassis_masses.combined()[1].tolist()
        return Payload(self.payload_kg, (x_m + self.payload_x_m, y_m + self.payload_y_m, z_m + self.payload_z_m))

    def _suited(self, policy: Policy) -> Policy:
        return policy.suited_to(self._vehicle_parts.handling)

    def _suited_commands(self, commands: Floats, speed_mps: float) -> Floats:
        """To the vehicle as it comes, so that no other key changes a manoeuvre."""
        if self.vehicle.name == "hmmwv":
            return commands
        return suited(commands, self.tick_s, performance_of(self.vehicle.parts, self.vehicle.drag_area_m2), speed_mps)


@dataclass(frozen=True, config=CHECKED)
class WheeledOnSoil(OnSoil, Wheeled):
    fixed_keys: ClassVar[tuple[str, ...]] = (*Wheeled.fixed_keys, "tire_stiffness_scale")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.vehicle.name != "hmmwv" and (self._soil.method == "chrono" or self._soil.tire_markers != "round"):
            raise ValueError(
                "the published soil method and tire markers are the HMMWV's; "
                "leave physics=published, terrain.method and terrain.tire_markers out"
            )

    def check_installation(self) -> None:
        super().check_installation()
        self._check_tire(self._vehicle_parts.rigid_tire)
        front, rear, spacing_m = (
            self._vehicle_parts.corners[0].tire,
            self._vehicle_parts.corners[2].tire,
            self._soil.spacing_m,
        )
        if max(2 * abs(front.radius_m - rear.radius_m), abs(front.width_m - rear.width_m)) > spacing_m:
            raise ValueError(
                f"on soil all tires have one size, and these differ by more than terrain.spacing_m={spacing_m:g}; "
                "set vehicle.rear_tire to one like the front's"
            )
