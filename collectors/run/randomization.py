"""Scene settings that are drawn anew for each episode."""

import dataclasses
import hashlib
import math
import random
from collections.abc import Iterator
from functools import reduce
from itertools import product
from types import SimpleNamespace
from typing import Any

import numpy as np

from collect_base.types import Json
from collectors.errors import InputError
from collectors.run.components import blaming, build, build_own, key_path, with_values
from collectors.run.config import Request
from collectors.run.distributions import Distribution, is_distribution, parsed
from scenarios.scene import SceneSettings
from terrain import Scm
from terrain.soil import SoilTerrain

# In a preset: the value that a range is written for, and the ranges that differ on soil
_AROUND, _ON_SOIL = "around", "on_soil"
_MOST_CORNERS = 128


class Randomization:
    """Keys are as the user types them. `nominal` is the scene's settings, with each distribution at its median."""

    def __init__(self, request: Request) -> None:
        self._seed, settings = request.config.seed or 0, request.config.scene
        typed = {_key(path, settings, request): value for path, value in _distributions(settings)}
        self._distributions = {key: parsed(key, value) for key, value in typed.items()}
        scene = build_own(with_values(settings, self._medians()), "scene", SceneSettings)
        for key in typed:
            if not _can_vary(scene, key):
                raise InputError(
                    f"{key} must be the same in all episodes, or has no effect here; "
                    "give it one value, or sweep it with --multirun"
                )
        preset = dict(request.config.randomize or {})
        on_soil = preset.pop(_ON_SOIL, None) or {}
        if not isinstance(on_soil, dict):
            raise InputError(f"randomize.{_ON_SOIL} should list keys and their ranges, as the preset itself does")
        if isinstance(terrain := getattr(scene, "terrain", None), SoilTerrain):
            preset |= on_soil
        if isinstance(terrain, Scm):
            preset = _for_each_soil(preset, terrain) | preset
        for key, value in preset.items():
            if key not in typed and key not in request.given and _can_vary(scene, key):
                self._distributions[key] = _around_chosen(key, value, scene)
        if request.config.randomize and not self._distributions:
            raise InputError("randomize has no key that this scene can vary; leave it out")
        self.nominal = with_values(settings, self._medians())
        self._check_extremes(scene)

    @property
    def settings(self) -> Json:
        """What the dataset records of it. Empty without any distribution."""
        described = {key: each.model_dump(mode="json", exclude_none=True) for key, each in self._distributions.items()}
        return {"randomize": {"seed": self._seed, **described}} if described else {}

    def draw(self, episode_id: str) -> Json:
        """Each key has a stream of its own, so that no draw depends on what else is drawn."""

        def share(key: str) -> float:
            stream = hashlib.sha256(f"{key} {episode_id}".encode()).digest()
            return int(np.random.SeedSequence(self._seed, spawn_key=stream).generate_state(1)[0]) / 2**32

        return {key: self._distributions[key].at(share(key)) for key in sorted(self._distributions)}

    def _medians(self) -> Json:
        return {key: each.at(0.5) for key, each in self._distributions.items()}

    def _check_extremes(self, scene: SceneSettings) -> None:
        """So that a bad range is refused now, and does not fail some episode hours later."""
        extremes = {key: each.extremes() for key, each in self._distributions.items()}
        trials = [{key: value} for key, values in extremes.items() for value in values]
        if len(extremes) > 1 and math.prod(map(len, extremes.values())) <= _MOST_CORNERS:
            trials += [dict(zip(extremes, corner, strict=True)) for corner in product(*extremes.values())]
        elif len(extremes) > 1:
            rng = random.Random(0)
            trials += [{key: rng.choice(values) for key, values in extremes.items()} for _ in range(_MOST_CORNERS)]
        schema = scene.composed().schema() if trials else None
        for trial in trials:
            try:
                varied = build(with_values(self.nominal, trial), "scene")
            except InputError as error:
                raise InputError(f"a draw of {', '.join(trial)} can be refused ({error}); narrow the range") from None
            if len(trial) == 1 and varied.composed().schema() != schema:
                raise InputError(f"{next(iter(trial))} changes the columns; give it one value")


def _key(path: tuple[str, ...], settings: Json, request: Request) -> str:
    """A group such as the terrain is a part of the scene, but its keys are typed without that."""
    return ".".join(path if getattr(request.config, path[0], None) == settings[path[0]] else ("scene", *path))


def _distributions(settings: Json) -> Iterator[tuple[tuple[str, ...], Json]]:
    for name, value in settings.items():
        if is_distribution(value):
            yield (str(name),), value
        elif isinstance(value, dict):
            yield from (((str(name), *path), inner) for path, inner in _distributions(value))


def _for_each_soil(preset: Json, terrain: Scm) -> Json:
    """A range `around` a key of the terrain also holds for each of its `soils` that has its own value of that."""
    own = ((number, name) for number, keys in (terrain.soils or {}).items() for name in keys)
    return {
        f"terrain.soils.{number}.{name}": entry
        for number, name in own
        if isinstance(entry := preset.get(f"terrain.{name}"), dict) and _AROUND in entry
    }


def _around_chosen(key: str, entry: Any, scene: SceneSettings) -> Distribution:
    """A preset's range follows the value that another option has chosen, such as a named soil's friction."""
    if not isinstance(entry, dict) or _AROUND not in entry:
        return parsed(key, entry)
    written = parsed(key, {kind: values for kind, values in entry.items() if kind != _AROUND})
    *path, name = key_path(key)
    part = reduce(_inner, path, scene)
    chosen = getattr(part, name) if path else scene.pinned().get(name, getattr(part, name))
    if not all(type(each) in (int, float) for each in (entry[_AROUND], chosen, *written.extremes())):
        raise InputError(f"{_AROUND} moves a range of numbers, and {key} has something else; leave it out")
    if chosen == 0 != entry[_AROUND]:  # nothing to stretch to
        return Distribution(choice=[chosen])
    with blaming(key):
        return written.moved(entry[_AROUND], chosen, _limits(part, name))


def _limits(part: Any, name: str) -> tuple[float, float]:
    """Those that a pydantic field declares."""
    rules = getattr(getattr(part, "__pydantic_fields__", {}).get(name), "metadata", [])
    lowest = max((rule.ge for rule in rules if hasattr(rule, "ge")), default=-math.inf)
    return lowest, min((rule.le for rule in rules if hasattr(rule, "le")), default=math.inf)


def _inner(part: Any, name: str) -> Any:
    """Scm's `soils` are given as plain keys, and stand for settings."""
    if isinstance(part, Scm) and name == "soils":
        return SimpleNamespace(**{str(number): soil for number, soil in part.class_soils.items()})
    return getattr(part, name)


def _can_vary(part: Any, key: str) -> bool:
    path = key_path(key)
    for number, name in enumerate(path):
        fields = [field.name for field in dataclasses.fields(part)] if dataclasses.is_dataclass(part) else []
        fields = list(vars(part)) if isinstance(part, SimpleNamespace) else fields
        if name not in fields or {name, ".".join(path[number:])} & set(getattr(part, "fixed_keys", ())):
            return False
        part = _inner(part, name)
    return True
