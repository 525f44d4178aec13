"""The soil bed's config keys."""

import dataclasses
import math
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, InstanceOf, StrictBool
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.units import GRAVITY_MPS2
from collect_base.versions import only_version
from terrain.base import Friction, Ground, Length, Terrain
from terrain.grids import raised
from terrain.scm import Scm
from terrain.slope import Slope
from terrain.soil import DRAGGED_LAYER_M, DraggedLayer, SoilTerrain

BOUNDARY_LAYERS = 3
# Until then, Chrono's boxes have no bottom.
ACTIVE_DELAY_S = 0.1
_MODEL_VERSION = 4
# The Courant numbers of the largest steps
_COURANT = {"staggered": 0.565, "chrono": 0.3}
# Beyond it, the layers are so thin that a particle has too many neighbours above and below, and too few beside it.
_STEEPEST_SLOPE = 1.0
_PUBLISHED_WAVE_RATIO = 1.271
_MOST_ACTIVE_PARTICLES = 500_000
_CONTACT_ONSET = 0.05
# The keys that Chrono's method does not read, and their defaults
_ONLY_STAGGERED = {
    "yield_surface": "drucker_prager",
    "contact_onset": _CONTACT_ONSET,
    "dragged_layer_m": DRAGGED_LAYER_M,
}


@dataclass(frozen=True, config=CHECKED)
class Crm(SoilTerrain):
    """A bed centred on the origin, whose lowest particles are at z = 0. The default material is the published one."""

    density_kgpm3: Annotated[Number, Field(ge=500, le=4000)] = 1700.0
    young_modulus_pa: Annotated[Number, Field(ge=2e5, le=1e9)] = 1e6
    poisson_ratio: Annotated[Number, Field(ge=0, le=0.45)] = 0.3
    cohesion_pa: Annotated[Number, Field(ge=0, le=1e6)] = 5000.0
    friction: Friction = 0.8
    limiting_friction: Friction | None = None
    inertial_number: Annotated[Number, Field(gt=0, le=10)] = 0.04
    grain_diameter_m: Annotated[Number, Field(gt=0, le=0.1)] = 0.005

    length_m: Length = 150.0
    width_m: Length = 150.0
    depth_m: Annotated[Number, Field(gt=0, le=5)] = 0.28
    boundary_margin_m: Annotated[Number, Field(ge=3)] = 5.0

    spacing_m: Annotated[Number, Field(ge=0.01, le=0.12)] = 0.04
    artificial_viscosity: Annotated[Number, Field(ge=0.02, le=1)] = 1.0
    free_surface_threshold: Annotated[Number, Field(ge=0, le=2.2)] = 0.0
    active_length_m: Annotated[Number, Field(gt=0)] = 1.2
    active_width_m: Annotated[Number, Field(gt=0)] = 0.7
    list_steps: Annotated[int, Field(strict=True, ge=1, le=100)] = 16
    tire_markers: Literal["round", "staircase"] = "round"
    rut_map: StrictBool = False
    model_version: Annotated[int, only_version(_MODEL_VERSION)] = _MODEL_VERSION
    method: Literal["staggered", "chrono"] = "staggered"
    yield_surface: Literal["drucker_prager", "mohr_coulomb"] = "drucker_prager"
    contact_onset: Annotated[Number, Field(ge=0.01, le=0.9)] = _CONTACT_ONSET
    dragged_layer_m: DraggedLayer = DRAGGED_LAYER_M
    active_height_m: Annotated[Number, Field(gt=0)] | None = None
    under: InstanceOf[Terrain] | None = None
    MODEL: ClassVar[str] = "soil"
    fixed_keys = "model_version", "method", "under.friction"

    def __post_init__(self) -> None:
        if self.limiting_friction is not None and self.limiting_friction < self.friction:
            raise ValueError(f"limiting_friction={self.limiting_friction} should be at least friction={self.friction}")
        if self.artificial_viscosity < 0.05 and self.poisson_ratio != 0.3:
            raise ValueError("so little artificial_viscosity is stable only at poisson_ratio=0.3; use 0.05 or more")
        if self.method == "chrono" and self.artificial_viscosity < 0.5:
            raise ValueError("Chrono's method makes momentum in tension, so it needs artificial_viscosity=0.5 or more")
        if min(self.length_m, self.width_m) <= 2 * self.boundary_margin_m:
            raise ValueError(f"length_m and width_m should exceed twice boundary_margin_m={self.boundary_margin_m}")
        if self.active_height_m and self.method != "chrono":
            raise ValueError("active_height_m is a quirk of the published soil; leave it out, or use physics=published")
        for key, default in _ONLY_STAGGERED.items():
            if self.method != "staggered" and getattr(self, key) != default:
                raise ValueError(f"method={self.method} does not go with {key}; leave that out, or physics and method")
        if self.method != "chrono" and self.tire_markers != "round":
            raise ValueError("only Chrono's method has markers; leave tire_markers out, or use physics=published")
        self._check_under()
        if getattr(self.under, "friction_path", None):
            raise ValueError("only the soil's friction counts; leave under.friction_path out")
        if self.lattice[2] < 3:
            raise ValueError(f"depth_m={self.depth_m} holds under 3 layers; raise it, or lower spacing_m")
        steepest_deg = math.degrees(math.atan(self.steepest_slope))
        if isinstance(self.under, Slope) and abs(self.under.slope_deg) > steepest_deg:
            raise ValueError(
                f"this bed would slide off under.slope_deg={self.under.slope_deg:g}; "
                f"use {math.floor(10 * steepest_deg) / 10:g} or less, or stronger soil"
            )
        active = 4 * self.active_length_m * self.active_width_m / self.spacing_m**2 * self.lattice[2]
        if active > _MOST_ACTIVE_PARTICLES:
            raise ValueError(
                f"about {active:,.0f} particles would move at once, and the limit is {_MOST_ACTIVE_PARTICLES:,}; "
                "raise spacing_m, or lower depth_m, active_length_m or active_width_m"
            )

    def check_wheel(self, radius_m: float, width_m: float) -> None:
        for key, size_m in (("active_length_m", 2 * radius_m), ("active_width_m", width_m)):
            if getattr(self, key) < (least_m := round(size_m + 4 * self.spacing_m, 3)):
                raise ValueError(f"terrain.{key} would let a tire touch frozen soil; use {least_m} or more")

    @property
    def shear_modulus_pa(self) -> float:
        return self.young_modulus_pa / (2 * (1 + self.poisson_ratio))

    @property
    def bulk_modulus_pa(self) -> float:
        return self.young_modulus_pa / (3 * (1 - 2 * self.poisson_ratio))

    @property
    def sound_speed_mps(self) -> float:
        return math.sqrt(self.bulk_modulus_pa / self.density_kgpm3)

    @property
    def largest_step_s(self) -> float:
        """Chrono's rule for soil at rest, rounded down to three digits.

        That rule ignores shear stiffness. So below the published Poisson ratio, the faster pressure wave decides.
        """
        wave_mps = math.sqrt((self.bulk_modulus_pa + 4 / 3 * self.shear_modulus_pa) / self.density_kgpm3)
        step_s = _COURANT[self.method] * self.spacing_m / max(self.sound_speed_mps, wave_mps / _PUBLISHED_WAVE_RATIO)
        digits = 2 - math.floor(math.log10(step_s))
        return math.floor(step_s * 10**digits) / 10**digits

    @property
    def most_substeps(self) -> int:
        """For each of a vehicle's steps. The default is at its limit, and lighter soil may be drawn."""
        return 2 if self.method == "staggered" else 1

    @property
    def lattice(self) -> tuple[int, int, int]:
        x, y, z = (round(size_m / self.spacing_m) + 1 for size_m in (self.length_m, self.width_m, self.depth_m))
        return x, y, z

    @property
    def surface_m(self) -> float:
        """A particle fills a cube around it."""
        return (self.lattice[2] - 0.5) * self.spacing_m

    @property
    def stair_m(self) -> float:
        """Chrono's particles lie on one cubic lattice, so that a slope is a flight of stairs."""
        return self.spacing_m if self.method == "chrono" and self.under else 0.0

    @property
    def thickness_m(self) -> float:
        return self.lattice[2] * self.spacing_m

    @property
    def boundary_markers(self) -> int:
        x, y, z = self.lattice
        columns = (x + 2 * BOUNDARY_LAYERS) * (y + 2 * BOUNDARY_LAYERS)
        return columns * BOUNDARY_LAYERS + (columns - x * y) * (z + BOUNDARY_LAYERS)

    @property
    def simple_shear_strength(self) -> tuple[float, float]:
        """The friction and cohesion on a plane that slides. The soil does not dilate, so Mohr-Coulomb's are less."""
        share = 1 / math.hypot(1, self.friction) if self.yield_surface == "mohr_coulomb" else 1.0
        return share * self.friction, share * self.cohesion_pa

    @property
    def steepest_slope(self) -> float:
        """On which the bed can lie. The shear on its floor is the first to exceed the strength."""
        friction, cohesion_pa = self.simple_shear_strength
        cohesion = cohesion_pa / (self.density_kgpm3 * GRAVITY_MPS2 * self.thickness_m)
        # The smaller root of slope = friction + cohesion * (1 + slope^2)
        square = 1 - 4 * cohesion * (cohesion + friction)
        slope = 2 * (friction + cohesion) / (1 + math.sqrt(square)) if square > 0 else math.inf
        return min(slope, _STEEPEST_SLOPE)

    def ground(self, episode_id: str) -> Ground:
        """The untouched surface, and the boundary guard."""
        if self.under is None:
            heights_m = np.full((2, 2), self.surface_m)
            level = Ground(heights_m, self.length_m, self.width_m, self.friction, 1.0, margin_m=self.boundary_margin_m)
            return dataclasses.replace(level, soil_depth_m=self.thickness_m)
        rigid = self.under.ground(episode_id)
        x_m, y_m = (size_m / 2 - self.boundary_margin_m for size_m in (self.length_m, self.width_m))
        return dataclasses.replace(
            rigid,
            heights_m=raised(rigid.heights_m, self.surface_m),
            friction=self.friction,
            friction_map=None,
            height_range_m=None,
            bounds_m=(x_m, y_m),
            soil_depth_m=self.thickness_m,
        )

    def for_bodies(self) -> Scm:
        """Particles touch only tires. A vehicle's body sinks into this, which is as stiff as the confined bed."""
        stiffness_pa_per_m = (self.bulk_modulus_pa + 4 / 3 * self.shear_modulus_pa) / self.thickness_m
        friction, cohesion_pa = self.simple_shear_strength
        angle_deg = math.degrees(math.atan(friction))
        return Scm(k_phi=min(stiffness_pa_per_m, 1e10), n=1.0, cohesion_pa=cohesion_pa, friction_angle_deg=angle_deg)

    def published_config(self) -> dict[str, Any]:
        return {
            "type": "crm",
            "length_m": self.length_m,
            "width_m": self.width_m,
            "depth_m": self.depth_m,
            "center_m": [0.0, 0.0, 0.0],
            "boundary_margin_m": self.boundary_margin_m,
            "initial_spacing_m": self.spacing_m,
            "active_domain_m": [self.active_length_m, self.active_width_m, self.active_height_m],
            "active_domain_delay_s": ACTIVE_DELAY_S if self.method == "chrono" else 0.0,
            "soil": {
                "density": self.density_kgpm3,
                "cohesion": self.cohesion_pa,
                "friction": self.friction,
                "young_modulus_pa": self.young_modulus_pa,
                "poisson_ratio": self.poisson_ratio,
                "mu_I0": self.inertial_number,
                "average_diam_m": self.grain_diameter_m,
            },
            "sph": {
                "integration_scheme": "RK2",
                "d0_multiplier": 1.0,
                "free_surface_threshold": self.free_surface_threshold,
                "artificial_viscosity": self.artificial_viscosity,
                "shifting_method": "NONE",
                "viscosity_method": "ARTIFICIAL_BILATERAL",
                "boundary_method": "ADAMI",
                "num_proximity_search_steps": self.list_steps,
            }
            | ({"integration_scheme": "STAGGERED", "boundary_method": "CONTACT"} if self.method == "staggered" else {}),
            **({"under": self.under.published_config()} if self.under else {}),
        }
