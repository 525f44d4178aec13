"""A scene's objects, and the draw that makes them one episode's."""

import math
import random
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from typing import Annotated

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.types import Json
from scenarios.tabletop.objects.clutter import Clutter
from scenarios.tabletop.objects.placed import Item, Placed
from scenarios.tabletop.objects.shapes import BEAM_PLACES, BEAM_SIZE_M, BEAM_SWEPT_RADIUS_M, Friction
from scenarios.tabletop.rig import PUBLISHED_RIG, Rig
from scenarios.tabletop.robot.kinematics import HOME_M

Spread = Annotated[Number, Field(ge=0, le=0.9)]

_CLEARANCE_M = 0.002
_MOST_SWEEPS = 200
_SKIN_PA = 2e4
# A restitution of next to nothing
_DULL = 0.1
# What an object weighs to a blow at its edge
_TYPICAL_KG = 0.15


@dataclass(frozen=True, config=CHECKED)
class Variation:
    """A spread of 0.1 is a factor between 0.9 and 1.1, drawn for each object."""

    friction: Friction = 0.3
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
    friction: Friction = 0.5
    spread: Annotated[Number, Field(ge=0, le=0.5)] = 0.05


def damping_ratio(restitution: float) -> float:
    """That of a spring and damper which never pull, and give back this share of the speed."""
    ratios = np.geomspace(1e-3, 30, 2000)
    restitutions = np.exp(-2 * ratios * np.abs(np.arccos(ratios + 0j) / np.sqrt(1 - ratios**2 + 0j)))
    return float(np.interp(restitution, restitutions[::-1], ratios[::-1], right=0.0))


def described(drawn: Json) -> Json:
    """For a sidecar."""
    shape = drawn["shape"].description() if "shape" in drawn else {}
    return {key: value for key, value in drawn.items() if key != "shape"} | shape


def draw_objects(
    objects: Sequence[Placed],
    variation: Variation,
    beams: Beams | None,
    seed: int,
    rig: Rig = PUBLISHED_RIG,
    clutter: Clutter | None = None,
) -> list[Json]:
    """Each object's drawn values. Raises ValueError if they do not fit side by side."""
    # Streams of their own, so that changing one kind of value leaves the others.
    placing, values = random.Random(f"{seed} places"), random.Random(f"{seed} values")

    def varied(value: float, spread: float) -> float:
        return value * values.uniform(1 - spread, 1 + spread)

    def free_m(place_m: tuple[float, float], others: Sequence[Item] = ()) -> float:
        gaps_m = [math.dist(place_m, each.place_m) - each.shape.reach_m for each in others]
        return min(_free_m(place_m, beams is not None, rig), *gaps_m, math.inf)

    items = _shifted([each.item(variation.shift_m) for each in objects], free_m, placing)
    items += clutter.draw(random.Random(f"{seed} clutter"), partial(free_m, others=items)) if clutter else []
    drawn: list[Json] = []
    for item in items:
        speed_mps, course_rad = values.uniform(0, variation.largest_speed_mps), values.uniform(0, math.tau)
        own: Json = {
            "kind": item.kind,
            "name": item.name,
            "shape": item.shape,
            "position_m": list(item.place_m),
            "yaw_rad": values.uniform(-math.pi, math.pi),
            "velocity_mps": [speed_mps * math.cos(course_rad), speed_mps * math.sin(course_rad)],
            "mass_kg": varied(item.mass_kg * variation.mass_scale, variation.mass_spread),
            "friction": varied(item.friction or variation.friction, variation.friction_spread),
        }
        own["inertia_kgm2"] = item.shape.inertia_kgm2(own["mass_kg"]).tolist()
        drawn.append(own | ({"colour": list(item.colour)} if item.colour else {}))
    if beams:
        means = {"young_modulus_pa": beams.young_modulus_pa, "poisson_ratio": 0.3, "density_kgpm3": beams.density_kgpm3}
        means |= {"contact_modulus_pa": _SKIN_PA, "friction": beams.friction}
        shared = {name: varied(mean, beams.spread) for name, mean in means.items()}
        shared["mass_kg"] = shared["density_kgpm3"] * math.prod(BEAM_SIZE_M)
        moments_kgm2 = shared["mass_kg"] * (np.square(BEAM_SIZE_M).sum() - np.square(BEAM_SIZE_M)) / 12
        drawn += [
            {
                "kind": "beam",
                "name": "beam",
                "size_m": list(BEAM_SIZE_M),
                "inertia_kgm2": moments_kgm2.tolist(),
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


def _shifted(items: list[Item], free_m: Callable[[tuple[float, float]], float], rng: random.Random) -> list[Item]:
    """Those that are too near another, the hand, a fixture or a beam are drawn again."""
    reaches_m = [item.shape.reach_m + _CLEARANCE_M / 2 for item in items]
    places_m, clashing = [(0.0, 0.0)] * len(items), set(range(len(items)))
    for _ in range(_MOST_SWEEPS):
        for k in sorted(clashing):
            (x_m, y_m), shift_m = items[k].place_m, items[k].shift_m
            places_m[k] = x_m + rng.uniform(-shift_m, shift_m), y_m + rng.uniform(-shift_m, shift_m)
        clashing = {k for k, place_m in enumerate(places_m) if free_m(place_m) < reaches_m[k] + _CLEARANCE_M / 2}
        for a, b in combinations(range(len(items)), 2):
            if math.dist(places_m[a], places_m[b]) < reaches_m[a] + reaches_m[b]:
                clashing |= {a, b}
        if not clashing:
            return [item._replace(place_m=place_m) for item, place_m in zip(items, places_m, strict=True)]
    raise ValueError(
        f"objects[{min(clashing)}] overlaps another object, a fixture, a beam or the robot's hand; move it"
    )


def _free_m(place_m: tuple[float, float], beams: bool, rig: Rig) -> float:
    gaps_m = [math.dist(place_m, HOME_M[:2]) - rig.hand.radius_m, *(each.gap_m(*place_m) for each in rig.fixtures)]
    for (x_m, y_m, _), yaw_rad in BEAM_PLACES if beams else ():
        offsets_m = (abs(place_m[0] - x_m), abs(place_m[1] - y_m))[:: -1 if yaw_rad else 1]
        outside_m = (max(offset_m - size_m / 2, 0) for offset_m, size_m in zip(offsets_m, BEAM_SIZE_M, strict=False))
        gaps_m.append(math.hypot(*outside_m) - BEAM_SWEPT_RADIUS_M)
    return min(gaps_m)
