"""A scene's objects, and the draw that makes them one episode's."""

import math
import random
from itertools import combinations
from typing import Annotated, cast

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number, Positive
from collect_base.types import Json
from scenarios.tabletop.objects.own_shapes import OwnShape, load_shape
from scenarios.tabletop.objects.shapes import (
    BEAM_PLACES,
    BEAM_SIZE_M,
    BEAM_SWEPT_RADIUS_M,
    HAND_RADIUS_M,
    SHAPES,
    Kind,
    Shape,
)
from scenarios.tabletop.robot.kinematics import HOME_M
from terrain.base import DATASET_FOLDER
from terrain.meshes.files import Up

Spread = Annotated[Number, Field(ge=0, le=0.9)]

_CLEARANCE_M = 0.002
_MOST_SWEEPS = 200
_SKIN_PA = 2e4
# A restitution of next to nothing
_DULL = 0.1
# What an object weighs to a blow at its edge
_TYPICAL_KG = 0.15


@dataclass(frozen=True, config=CHECKED)
class Placed:
    """A primitive of some `kind`, or a mesh `file` with a mass. `up` is the file's axis that points up."""

    kind: Kind | None = None
    x_m: Annotated[Number, Field(ge=-0.6, le=0.6)] = math.nan
    y_m: Annotated[Number, Field(ge=0.25, le=1.0)] = math.nan
    file: str | None = None
    mass_kg: Annotated[Number, Field(ge=0.01, le=10)] | None = None
    scale: Positive = 1.0
    up: Up | None = None

    def __post_init__(self) -> None:
        if math.isnan(self.x_m + self.y_m):
            raise ValueError("x_m and y_m are required; add them")
        if (self.kind is None) == (self.file is None):
            raise ValueError("give either a kind, or a file and mass_kg")
        if self.file and self.mass_kg is None:
            raise ValueError("mass_kg is required with a file; add it")
        if self.kind and (self.scale != 1 or self.up):
            raise ValueError("scale and up are for a file; leave them out")

    @property
    def shape(self) -> Shape | OwnShape:
        return SHAPES[self.kind] if self.kind else load_shape(self.file or "", self.scale, self.up)

    def recorded(self) -> Json:
        """A dataset's copy of a mesh is scaled and upright."""
        source = (
            {"file": DATASET_FOLDER + self.shape.asset} if isinstance(self.shape, OwnShape) else {"kind": self.kind}
        )
        return source | {"x_m": self.x_m, "y_m": self.y_m} | ({"mass_kg": self.mass_kg} if self.mass_kg else {})


@dataclass(frozen=True, config=CHECKED)
class Variation:
    """A spread of 0.1 is a factor between 0.9 and 1.1, drawn for each object."""

    friction: Annotated[Number, Field(ge=0.01, le=0.6)] = 0.3
    friction_spread: Spread = 0.1
    mass_scale: Annotated[Number, Field(ge=0.2, le=5)] = 1.0
    mass_spread: Spread = 0.1
    shift_m: Annotated[Number, Field(ge=0, le=0.05)] = 0.02
    largest_speed_mps: Annotated[Number, Field(ge=0, le=1)] = 0.05
    # Static friction is so much more than `friction`, which is the kinetic one.
    static_excess: Annotated[Number, Field(ge=0, le=2)] = 0.25
    static_excess_spread: Spread = 0.4
    rolling_resistance_m: Annotated[Number, Field(ge=0, le=0.005)] = 2e-4
    restitution: Annotated[Number, Field(ge=0.01, le=0.9)] = _DULL
    stiffness_npm: Annotated[Number, Field(ge=1e3, le=1e7)] = 3e5

    def check_bounce(self, step_s: float) -> None:
        """A step damps an impact that it does not resolve, and the recorded restitution would not be true."""
        stiffest_npm = _TYPICAL_KG * (2 * damping_ratio(self.restitution) / step_s) ** 2
        if self.restitution > _DULL and self.stiffness_npm > stiffest_npm:
            raise ValueError(
                f"variation.restitution={self.restitution:g} is beyond what so stiff a contact gives at this step; "
                f"lower variation.stiffness_npm below {stiffest_npm:.3g}, or shorten simulation.step_size_s"
            )


@dataclass(frozen=True, config=CHECKED)
class Beams:
    """Four beams, which share one draw of each value. `cells` is along, across and up."""

    cells: tuple[
        Annotated[int, Field(ge=1, le=32)], Annotated[int, Field(ge=1, le=4)], Annotated[int, Field(ge=1, le=4)]
    ] = (2, 1, 1)
    young_modulus_pa: Annotated[Number, Field(ge=5e3, le=1e9)] = 1e4
    density_kgpm3: Annotated[Number, Field(ge=200, le=5000)] = 500.0
    friction: Annotated[Number, Field(ge=0.01, le=1)] = 0.5
    spread: Annotated[Number, Field(ge=0, le=0.5)] = 0.05


def damping_ratio(restitution: float) -> float:
    """That of a spring and damper which never pull, and give back this share of the speed."""
    ratios = np.geomspace(1e-3, 30, 2000)
    restitutions = np.exp(-2 * ratios * np.abs(np.arccos(ratios + 0j) / np.sqrt(1 - ratios**2 + 0j)))
    return float(np.interp(restitution, restitutions[::-1], ratios[::-1], right=0.0))


def shape_of(drawn: Json) -> Shape | OwnShape:
    """Of a rigid object."""
    return drawn["shape"] if "shape" in drawn else SHAPES[drawn["kind"]]


def described(drawn: Json) -> Json:
    """For a sidecar."""
    shape = drawn.get("shape")
    mesh = {"mesh": shape.asset, "file_to_body": shape.file_to_body.tolist()} if shape else {}
    return {key: value for key, value in drawn.items() if key != "shape"} | mesh


def draw_objects(objects: list[Placed], variation: Variation, beams: Beams | None, seed: int) -> list[Json]:
    """Each object's drawn values. Raises ValueError if they do not fit side by side."""
    # Streams of their own, so that changing one kind of value leaves the others.
    placing, values = random.Random(f"{seed} places"), random.Random(f"{seed} values")

    def varied(value: float, spread: float) -> float:
        return value * values.uniform(1 - spread, 1 + spread)

    drawn: list[Json] = []
    for placed, place_m in zip(objects, _places_m(objects, variation.shift_m, beams is not None, placing), strict=True):
        shape, speed_mps, course_rad = (
            placed.shape,
            values.uniform(0, variation.largest_speed_mps),
            values.uniform(0, math.tau),
        )
        own = {"kind": "mesh", "shape": shape} if isinstance(shape, OwnShape) else {"kind": placed.kind}
        mass_kg = placed.mass_kg or cast(Shape, shape).mass_kg
        drawn.append(
            {
                **own,
                "position_m": list(place_m),
                "yaw_rad": values.uniform(-math.pi, math.pi),
                "velocity_mps": [speed_mps * math.cos(course_rad), speed_mps * math.sin(course_rad)],
                "mass_kg": varied(mass_kg * variation.mass_scale, variation.mass_spread * shape.density_varies),
                "friction": varied(variation.friction, variation.friction_spread),
            }
        )
    if beams:
        means = {"young_modulus_pa": beams.young_modulus_pa, "poisson_ratio": 0.3, "density_kgpm3": beams.density_kgpm3}
        means |= {"contact_modulus_pa": _SKIN_PA, "friction": beams.friction}
        shared = {name: varied(mean, beams.spread) for name, mean in means.items()}
        shared["mass_kg"] = shared["density_kgpm3"] * math.prod(BEAM_SIZE_M)
        drawn += [
            {
                "kind": "beam",
                "position_m": list(centre_m),
                "yaw_rad": yaw_rad,
                "cells": list(beams.cells),
                "hue": values.random(),
                **shared,
            }
            for centre_m, yaw_rad in BEAM_PLACES
        ]
    grips = random.Random(f"{seed} grips")
    for each in drawn:
        excess = variation.static_excess * (1 + variation.static_excess_spread * grips.uniform(-1, 1))
        each |= {"static_friction": each["friction"] * (1 + excess), "restitution": variation.restitution}
        each["stiffness_npm"] = variation.stiffness_npm * each.get("contact_modulus_pa", _SKIN_PA) / _SKIN_PA
        each |= {} if each["kind"] == "beam" else {"rolling_resistance_m": variation.rolling_resistance_m}
    return drawn


def _places_m(objects: list[Placed], shift_m: float, beams: bool, rng: random.Random) -> list[tuple[float, float]]:
    """Those that are too near another, the hand or a beam are drawn again."""
    reaches_m = [placed.shape.reach_m + _CLEARANCE_M / 2 for placed in objects]
    places_m, clashing = [(0.0, 0.0)] * len(objects), set(range(len(objects)))
    for _ in range(_MOST_SWEEPS):
        for k in sorted(clashing):
            places_m[k] = (
                objects[k].x_m + rng.uniform(-shift_m, shift_m),
                objects[k].y_m + rng.uniform(-shift_m, shift_m),
            )
        clashing = {
            k for k, place_m in enumerate(places_m) if _free_m(place_m, beams) < reaches_m[k] + _CLEARANCE_M / 2
        }
        for a, b in combinations(range(len(objects)), 2):
            if math.dist(places_m[a], places_m[b]) < reaches_m[a] + reaches_m[b]:
                clashing |= {a, b}
        if not clashing:
            return places_m
    raise ValueError(f"objects[{min(clashing)}] overlaps another object, a beam or the robot's hand; move it")


def _free_m(place_m: tuple[float, float], beams: bool) -> float:
    gaps_m = [math.dist(place_m, HOME_M[:2]) - HAND_RADIUS_M - 0.005]  # the hand leans a little
    for (x_m, y_m, _), yaw_rad in BEAM_PLACES if beams else ():
        offsets_m = (abs(place_m[0] - x_m), abs(place_m[1] - y_m))[:: -1 if yaw_rad else 1]
        outside_m = (max(offset_m - size_m / 2, 0) for offset_m, size_m in zip(offsets_m, BEAM_SIZE_M, strict=False))
        gaps_m.append(math.hypot(*outside_m) - BEAM_SWEPT_RADIUS_M)
    return min(gaps_m)
