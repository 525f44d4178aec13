"""Manoeuvre templates: each turns random draws into steering, throttle and braking profiles.

The order of the draws and of the additions is that of the published plans. Changing either changes every episode.
"""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from collect_base.types import Json

type Points = list[list[float]]


# Later than this after the warm-up, no family starts a profile.
LATEST_START_S = 2.5


def ranges(**bounds: tuple[float, float]) -> dict[str, Any]:
    return {f"{parameter}_range": each for parameter, each in bounds.items()}


@dataclass(frozen=True)
class Family:
    """A template with its settings: `<parameter>_range` is [low, high], `<event>_probability` a chance."""

    name: str
    template: str
    settings: Mapping[str, Any]

    def scenario(self, name: str, warmup_s: float, rng: random.Random) -> Json:
        draw = _Draw(rng, self.settings, warmup_s)
        profiles = _TEMPLATES[self.template](draw)
        return {
            "name": name,
            "family": self.name,
            "duration_s": draw.duration_s,
            "warmup_s": warmup_s,
            "driver": {channel: profiles.get(channel, _zero()) for channel in ("steering", "throttle", "braking")},
        }

    def described(self, prefix: str, count: int) -> Json:
        """As the published `scenario_generator` lists it."""
        names = {"name": self.name, "template": self.template, "family_label": self.name, "scenario_prefix": prefix}
        return {**names, "count": count, **self.settings}


def check_mix(weights: Mapping[str, float], families: list[Family], warmup_s: float) -> None:
    """`families` are all that a driver has, and `weights` how often it is to draw each name."""
    names = list(dict.fromkeys(family.name for family in families))
    if unknown := weights.keys() - set(names):
        raise ValueError(f"families has no {min(unknown)}; choose from {', '.join(names)}")
    if not any(weights.values()):
        raise ValueError("all weights in families are 0; raise at least one")
    shortest_s = min(family.settings["duration_s_range"][0] for family in families if weights.get(family.name))
    if shortest_s < warmup_s + LATEST_START_S:
        raise ValueError(
            f"episodes of {shortest_s} s leave no room for a manoeuvre; "
            f"start duration_s_range at least {LATEST_START_S} s above warmup_s={warmup_s}"
        )


def draw_name(weights: Mapping[str, float], rng: random.Random) -> str:
    names = sorted(weights)
    return rng.choices(names, [weights[name] for name in names])[0]


class _Draw:
    """One scenario's draws. Call it with a parameter's name to draw from that parameter's range."""

    def __init__(self, rng: random.Random, settings: Mapping[str, Any], warmup_s: float) -> None:
        self.rng, self.settings, self.warmup_s = rng, settings, warmup_s
        self.duration_s = self("duration_s")

    def __call__(self, parameter: str) -> float:
        return self.rng.uniform(*self.settings[f"{parameter}_range"])

    def count(self, parameter: str) -> int:
        return self.rng.randint(*self.settings[f"{parameter}_range"])

    def happens(self, event: str) -> bool:
        return self.rng.random() < self.settings[f"{event}_probability"]

    def signed_amplitude(self) -> float:
        return (-1.0 if self.rng.random() < 0.5 else 1.0) * self("steering_amplitude")

    def start_s(self, parameter: str) -> float:
        return self.warmup_s + self(parameter)

    def later_s(self, time_s: float, delay_s: float) -> float:
        return min(time_s + delay_s, self.duration_s)

    def legs(self, start_s: float, *legs: tuple[float, float]) -> Points:
        """Zero until `start_s`, then one (length in seconds, value reached) after another, and the last value held."""
        points = [[0.0, 0.0], [start_s, 0.0]]
        for length_s, value in legs:
            points.append([self.later_s(points[-1][0], length_s), value])
        return [*points, [self.duration_s, points[-1][1]]]

    def pulse(self, start_s: float, peak: float, rise: str, hold: str, fall: str) -> Points:
        return self.legs(start_s, (self(rise), peak), (self(hold), peak), (self(fall), 0.0))


class _Path:
    """A growing point list, which drops points that go back in time and replaces those that repeat one."""

    def __init__(self, draw: _Draw) -> None:
        self.draw, self.clock_s = draw, draw.warmup_s
        self.points = [[0.0, 0.0], [draw.warmup_s, 0.0]]

    def put(self, time_s: float, value: float) -> None:
        self.clock_s = time_s
        if time_s < self.points[-1][0]:
            return
        if time_s - self.points[-1][0] < 1e-9:
            self.points.pop()
        self.points.append([time_s, value])

    def go(self, length_s: float, value: float) -> None:
        self.put(self.draw.later_s(self.clock_s, length_s), value)

    def close(self, value: float) -> Json:
        self.put(self.draw.duration_s, value)
        return _linear(self.points)


def _zero() -> Json:
    return {"kind": "constant", "value": 0.0}


def _linear(points: Points) -> Json:
    return {"kind": "piecewise_linear", "points": points}


def _held_throttle(draw: _Draw) -> Json:
    peak = draw("throttle_peak")
    return _linear(draw.legs(draw.start_s("throttle_delay_s"), (draw("throttle_rise_s"), peak)))


def _steering_pulse(draw: _Draw) -> Points:
    peak = draw.signed_amplitude()
    return draw.pulse(draw.start_s("steer_start_offset_s"), peak, "steer_rise_s", "steer_hold_s", "steer_return_s")


def _brake_pulse(draw: _Draw, after_s: float, delay: str) -> Json:
    peak = draw("brake_peak")
    start_s = draw.later_s(after_s, draw(delay))
    return _linear(draw.pulse(start_s, peak, "brake_rise_s", "brake_hold_s", "brake_release_s"))


def _launch_brake(draw: _Draw) -> dict[str, Json]:
    peak = draw("throttle_peak")
    start_s = draw.start_s("throttle_delay_s")
    throttle = draw.pulse(start_s, peak, "throttle_rise_s", "throttle_hold_s", "throttle_release_s")
    return {"throttle": _linear(throttle), "braking": _brake_pulse(draw, throttle[4][0], "brake_delay_s")}


def _step_steer(draw: _Draw) -> dict[str, Json]:
    return {"steering": _linear(_steering_pulse(draw)), "throttle": _held_throttle(draw)}


def _steer_brake(draw: _Draw) -> dict[str, Json]:
    steering = _steering_pulse(draw)
    braking = _brake_pulse(draw, steering[2][0], "brake_start_offset_s")
    return {"steering": _linear(steering), "braking": braking, "throttle": _held_throttle(draw)}


def _doublet_steer(draw: _Draw) -> dict[str, Json]:
    peak, ratio, start_s = draw.signed_amplitude(), draw("second_pulse_ratio"), draw.start_s("steer_start_offset_s")
    width_s, gap_s, return_s = draw("pulse_width_s"), draw("pulse_gap_s"), draw("steer_return_s")
    steering = draw.legs(start_s, (width_s, peak), (gap_s, 0.0), (width_s, -peak * ratio), (return_s, 0.0))
    return {"steering": _linear(steering), "throttle": _held_throttle(draw)}


def _wave(draw: _Draw, kind: str, shortest_s: float, *frequencies: str) -> dict[str, Json]:
    start_s = draw.start_s("steer_start_offset_s")
    end_s = max(start_s + shortest_s, draw.duration_s - draw("end_margin_s"))
    steering = {"kind": kind, "amplitude": draw("steering_amplitude"), "offset": 0.0}
    steering |= {frequency: draw(frequency) for frequency in frequencies}
    steering |= {"phase_rad": 0.0, "start_s": start_s, "end_s": end_s}
    return {"steering": steering, "throttle": _held_throttle(draw)}


def _random_steering(draw: _Draw) -> Json:
    events = draw.count("event_count")
    path = _Path(draw)
    path.put(draw.start_s("steer_start_offset_s"), 0.0)
    for _ in range(events):
        if path.clock_s >= draw.duration_s - 1.0:
            break
        path.go(draw("event_gap_s"), 0.0)
        peak = draw.signed_amplitude()
        path.go(draw("steer_rise_s"), peak)
        path.go(draw("steer_hold_s"), peak)
        return_s = draw("steer_return_s")
        if draw.happens("reverse_pulse"):
            opposite = -peak * draw("reverse_pulse_ratio")
            path.go(draw("reverse_cross_s"), opposite)
            path.go(draw("reverse_hold_s"), opposite)
        path.go(return_s, 0.0)
    return path.close(0.0)


def _random_throttle(draw: _Draw) -> Json:
    path = _Path(draw)
    path.put(draw.start_s("throttle_delay_s"), 0.0)
    while path.clock_s < draw.duration_s - 0.5:
        peak = draw("throttle_peak")
        path.go(draw("throttle_rise_s"), peak)
        path.go(draw("throttle_hold_s"), peak)
        if draw.happens("coast"):
            path.go(0.3, 0.0)
            path.go(draw("coast_s"), 0.0)
    return path.close(path.points[-1][1])


def _random_braking(draw: _Draw) -> Json:
    pulses = draw.count("brake_pulse_count")
    if not pulses:
        return _zero()
    earliest_s = draw.warmup_s + 2.0
    path = _Path(draw)
    for start_s in sorted(draw.rng.uniform(earliest_s, max(earliest_s, draw.duration_s - 1.5)) for _ in range(pulses)):
        if start_s > path.clock_s + 0.5:
            peak = draw("brake_peak")
            path.put(start_s, 0.0)
            path.go(draw("brake_rise_s"), peak)
            path.go(draw("brake_hold_s"), peak)
            path.go(draw("brake_release_s"), 0.0)
    return path.close(0.0)


def _multi_steer(draw: _Draw) -> dict[str, Json]:
    return {"steering": _random_steering(draw), "throttle": _random_throttle(draw), "braking": _random_braking(draw)}


_TEMPLATES: dict[str, Callable[[_Draw], dict[str, Json]]] = {
    "launch_brake": _launch_brake,
    "step_steer": _step_steer,
    "steer_brake": _steer_brake,
    "doublet_steer": _doublet_steer,
    "sine_steer": lambda draw: _wave(draw, "sine", 1.0, "frequency_hz"),
    "chirp_steer": lambda draw: _wave(draw, "chirp", 1.5, "start_frequency_hz", "end_frequency_hz"),
    "multi_steer": _multi_steer,
}
