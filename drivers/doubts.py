"""Profiles that can be driven, and are probably not what their author meant."""

import math
from collections.abc import Iterator

import numpy as np

from drivers.profiles import OuProcess, Points, Profile, Wave
from drivers.scenario import DrivingScenario

_LOWEST = {"steering": -1.0, "throttle": 0.0, "braking": 0.0, "pedal": -1.0}
_SAMPLES = 101
# A wave about 0 on a pedal is clamped half of the time, and may be meant so.
_MOSTLY = 0.6


def doubts_about(scenario: DrivingScenario) -> Iterator[str]:
    times_s = np.linspace(0.0, scenario.duration_s, _SAMPLES)
    for channel, lowest in _LOWEST.items():
        if (profile := getattr(scenario.driver, channel)) is None:
            continue
        first_s, last_s = _span_s(profile)
        if first_s >= scenario.duration_s or last_s <= 0:
            where = "before the start" if last_s <= 0 else "after the end"
            yield f"all of {channel} lies {where} of the episode; count its times in seconds from 0"
        values = profile.at(times_s)
        if np.count_nonzero((values < lowest - 1e-3) | (values > 1 + 1e-3)) > _MOSTLY * np.count_nonzero(values):
            yield f"{channel} is mostly clamped; scale it to run from {lowest:g} to 1, not in degrees or per cent"


def _span_s(profile: Profile) -> tuple[float, float]:
    """When it changes."""
    if isinstance(profile, Points) and len({value for _, value in profile.points}) > 1:
        return profile.points[0][0], profile.points[-1][0]
    if isinstance(profile, Wave | OuProcess):
        end_s = getattr(profile, "end_s", None)
        return profile.start_s, math.inf if end_s is None else end_s
    return 0.0, math.inf
