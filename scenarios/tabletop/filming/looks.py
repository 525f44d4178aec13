"""What the room, the robot and the objects look like in one episode. None of it reaches the physics."""

import colorsys
import math
import random
from collections.abc import Iterable, Mapping
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field, StrictBool
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number, Seed
from collect_base.types import Json
from scenarios.channels.rendering.camera import Camera
from scenarios.tabletop.filming.cameras import Cameras, Channel, Mounted
from scenarios.tabletop.robot.hands import Hand

# The published colours. Those of the robot are of its base, each link and its hand.
_PUBLISHED: Json = {
    "table": {"colour": [0.8, 0.52, 0.25], "pattern": None},
    "floor": {"colour": [0.5, 0.2, 0.8], "pattern": None},
    "background": [0.6, 0.6, 0.6],
    "robot": [[0.8, 0.1, 0.1], [0.8, 0.8, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8], [0.1, 0.8, 0.8], [0.8, 0.1, 0.8]],
    "objects": None,
    "light": {"azimuth_deg": 30.0, "elevation_deg": 62.0, "lamp": [0.72, 0.7, 0.65], "sky": [0.36, 0.37, 0.4]},
    "camera_shifts_m": {},
}
# Hue, saturation and value
_TIMBER, _MINERAL = ((0.06, 0.11), (0.25, 0.6), (0.5, 0.85)), ((0.0, 1.0), (0.0, 0.18), (0.45, 0.85))
_DYED, _PAINTED = ((0.0, 1.0), (0.2, 0.55), (0.45, 0.8)), ((0.0, 1.0), (0.5, 0.9), (0.55, 0.95))
_SURFACES = {
    "wood": _TIMBER,
    "planks": _TIMBER,
    "marble": _MINERAL,
    "stone": _MINERAL,
    "tiles": _MINERAL,
    "cloth": _DYED,
}
# How far ahead of a camera its aim is shifted
_AIM_M = 0.65


@dataclass(frozen=True, config=CHECKED)
class Looks:
    """Which parts vary. `camera_shift_m` moves each camera that is fixed in the room, and its aim, along each axis."""

    textures: StrictBool = True
    colours: StrictBool = True
    lights: StrictBool = True
    camera_shift_m: Annotated[Number, Field(ge=0, le=0.2)] = 0.06
    seed: Seed = 0


class Filming(NamedTuple):
    """How one episode is filmed. `looks` are as they were drawn."""

    cameras: Cameras
    channels: tuple[Channel, ...]
    looks: Json

    def notes(self, hand: Hand) -> Json:
        views = shifted(self.cameras.mounted(hand), self.looks).items()
        return {"cameras": {name: each.calibration(self.cameras.size_px) for name, each in views}, "looks": self.looks}


def plain_filming() -> Filming:
    return Filming(Cameras(), (), _PUBLISHED)


def draw_looks(looks: Looks | None, seed: int, objects: int, cameras: Mapping[str, Mounted]) -> Json:
    """Each part has a stream of its own."""
    if looks is None:
        return _PUBLISHED

    def stream(part: str) -> random.Random:
        return random.Random(f"{seed} {looks.seed} {part}")

    drawn = dict(_PUBLISHED)
    if looks.textures:
        drawn |= {"table": _surface(stream("table"), 1.0), "floor": _surface(stream("floor"), 2.0)}
        drawn["background"] = _colour(stream("walls"), _MINERAL)
    if looks.colours:
        rng = stream("colours")
        shell, trim = _colour(rng, rng.choice([_MINERAL, _PAINTED])), _colour(rng, ((0, 1), (0, 0.5), (0.15, 0.5)))
        drawn["robot"] = [trim, shell, shell, shell, trim, trim]
        drawn["objects"] = [_colour(rng, _PAINTED) for _ in range(objects)]
    if looks.lights:
        drawn["light"] = _light(stream("light"))
    for name, each in cameras.items():
        rng, most_m = stream(f"camera {name}"), looks.camera_shift_m
        shifts_m = [[round(rng.uniform(-most_m, most_m), 4) for _ in range(3)] for _ in ("place", "aim")]
        drawn["camera_shifts_m"] = drawn["camera_shifts_m"] | (
            {} if each.mount != "world" or not most_m else {name: shifts_m}
        )
    return drawn


def shifted(cameras: Mapping[str, Mounted], drawn: Json) -> dict[str, Mounted]:
    moved = dict(cameras)
    for name, (place_m, aim_m) in drawn["camera_shifts_m"].items():
        position_m, rotation, field_of_view_rad = cameras[name].camera
        at_m, up = position_m + _AIM_M * rotation[:, 0] + aim_m, rotation[:, 2]
        moved[name] = Mounted(Camera.looking(position_m + place_m, at_m, field_of_view_rad, up))
    return moved


def _colour(rng: random.Random, ranges: Iterable[tuple[float, float]]) -> list[float]:
    return [round(each, 3) for each in colorsys.hsv_to_rgb(*(rng.uniform(*span) for span in ranges))]


def _surface(rng: random.Random, usual_size_m: float) -> Json:
    name, size_m = rng.choice(list(_SURFACES)), round(usual_size_m * rng.uniform(0.7, 1.4), 3)
    return {"colour": _colour(rng, _SURFACES[name]), "pattern": name, "size_m": size_m, "seed": rng.getrandbits(31)}


def _light(rng: random.Random) -> Json:
    """A warm lamp goes with a cool sky, and a strong one with a dim sky, so that few pixels saturate."""
    elevation_deg, warmth, lamp_share = rng.uniform(42, 80), rng.uniform(-0.08, 0.16), rng.uniform(0.4, 0.75)
    brightness, tint = rng.uniform(0.8, 1.2), warmth * np.array([1, 0, -1])
    return {
        "azimuth_deg": round(rng.uniform(0, 360), 1),
        "elevation_deg": round(elevation_deg, 1),
        "lamp": (brightness * lamp_share / math.sin(math.radians(elevation_deg)) * (1 + tint)).round(3).tolist(),
        "sky": (brightness * (1 - lamp_share) * (1 - tint / 2)).round(3).tolist(),
    }
