"""What one episode looks like out of doors. None of it reaches the physics, the depths or the classes."""

import colorsys
import math
import random

import numpy as np

from collect_base.types import Json
from scenarios.channels.sight.settings import Looks

# Colours are sRGB. `cover` is the share of rigid ground that has grass, and `clouds` that of the sky.
_USUAL: Json = {
    "ground": {"grass": [0.37, 0.45, 0.2], "earth": [0.56, 0.47, 0.34], "soil": [0.6, 0.48, 0.34], "cover": 0.55},
    "things": {"rock": [0.56, 0.54, 0.5], "bark": [0.38, 0.29, 0.21], "foliage": [0.22, 0.36, 0.16]},
    "light": {"azimuth_deg": 110.0, "elevation_deg": 42.0, "sun": [1.0, 0.93, 0.8], "sky": [0.36, 0.42, 0.52]},
    "air": {"clouds": 0.35, "visibility_m": 1500.0},
    "shift_m": [0.0, 0.0],
}
# Hue, saturation and value
_GRASS, _EARTH = ((0.11, 0.29), (0.35, 0.62), (0.36, 0.58)), ((0.04, 0.12), (0.12, 0.5), (0.42, 0.78))
_ROCK, _BARK = ((0.03, 0.13), (0.02, 0.3), (0.35, 0.72)), ((0.04, 0.1), (0.15, 0.55), (0.25, 0.55))
_FOLIAGE = (0.1, 0.38), (0.45, 0.7), (0.26, 0.5)


def draw_looks(looks: Looks | None, episode_id: str) -> Json:
    """Each part has a stream of its own."""
    if looks is None:
        return _USUAL
    drawn, (ground, things, light) = dict(_USUAL), (random.Random(f"{episode_id} {looks.seed} {k}") for k in range(3))
    if looks.textures:
        colours = {"grass": _colour(ground, _GRASS), "earth": _colour(ground, _EARTH), "soil": _colour(ground, _EARTH)}
        drawn["ground"] = colours | {"cover": round(ground.uniform(0, 1), 3)}
        drawn["shift_m"] = [round(ground.uniform(0, 1000), 1) for _ in "xy"]
    if looks.colours:
        drawn["things"] = {
            "rock": _colour(things, _ROCK),
            "bark": _colour(things, _BARK),
            "foliage": _colour(things, _FOLIAGE),
        }
    if looks.lights:
        drawn |= _weather(light)
    return drawn


def _colour(rng: random.Random, ranges: tuple[tuple[float, float], ...]) -> list[float]:
    return [round(each, 3) for each in colorsys.hsv_to_rgb(*(rng.uniform(*span) for span in ranges))]


def _weather(rng: random.Random) -> Json:
    """A low sun is warm, and clouds trade it for a brighter and greyer sky."""
    elevation_deg, clouds = rng.uniform(14, 72), rng.uniform(0, 1)
    warmth, dull = 1 - math.sin(math.radians(elevation_deg)), clouds**3
    sun = rng.uniform(0.85, 1.15) * (1 - 0.85 * dull) * (1 + warmth * np.array([0.45, 0.05, -0.35]))
    sky = rng.uniform(0.85, 1.1) * ((1 - dull) * np.array(_USUAL["light"]["sky"]) + dull * np.array([0.72, 0.73, 0.76]))
    angles = {"azimuth_deg": round(rng.uniform(0, 360), 1), "elevation_deg": round(elevation_deg, 1)}
    return {
        "light": angles | {"sun": sun.round(3).tolist(), "sky": sky.round(3).tolist()},
        "air": {"clouds": round(clouds, 3), "visibility_m": round(250 * 12 ** rng.uniform(0, 1))},
    }
