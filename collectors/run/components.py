"""Build scenes, terrains and drivers from their `_target_` settings, and record them for later."""

import dataclasses
import inspect
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError
from pydantic_core import PydanticUndefined, to_jsonable_python

from collect_base.names import class_named, recorded_name, targets_in, trust
from collect_base.types import Json
from collectors.errors import InputError, suggestion
from drivers import Driver, Recipe
from scenarios.multibody.backends import Backend
from scenarios.scene import SceneSettings, Simulation
from scenarios.vehicles.wheeled.files.choice import VehicleFiles
from terrain.base import Terrain

_COMPONENTS = (SceneSettings, Simulation, Backend, Terrain, VehicleFiles, Driver, Recipe)


@contextmanager
def blaming(where: str, joiner: str = ".") -> Iterator[None]:
    """Turn a ValueError in the block into one line that names the key."""
    try:
        yield
    except InputError:
        raise
    except ValidationError as error:
        raise InputError(_as_typed(_describe(error, where, joiner), where)) from None
    except ValueError as error:
        raise InputError(_as_typed(f"{where}: {error}" if where else str(error), where)) from None


def _as_typed(message: str, where: str) -> str:
    """A terrain names its keys without knowing that it lies under soil."""
    return (
        re.sub(r"(?<= )terrain\.(?!under)(?=[a-z_]+\b)", f"{where}.", message) if where == "terrain.under" else message
    )


def construct[T](kind: type[T], settings: Json, key: str) -> T:
    fields = [field.name for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
    if unknown := [name for name in settings if name not in fields]:
        raise InputError(f"unknown key {f'{key}.' if key else ''}{unknown[0]}; {suggestion(unknown[0], fields)}")
    # pydantic would say so itself, but a plugin may be a plain dataclass.
    for name, parameter in inspect.signature(kind).parameters.items():
        if name not in settings and parameter.default is parameter.empty:
            raise InputError(f"{f'{key}.' if key else ''}{name} is required; add it")
    with blaming(key):
        return kind(**settings)


def build(settings: Any, key: str) -> Any:
    """Plugins must have been trusted."""
    if not (isinstance(settings, dict) and "_target_" in settings):
        return settings
    target = settings["_target_"]
    with blaming(key):
        kind = class_named(target)
    if not (isinstance(kind, type) and issubclass(kind, _COMPONENTS) and dataclasses.is_dataclass(kind)):
        raise InputError(f"{key}._target_={target} should be a dataclass derived from Scene, Terrain or Driver")
    return construct(
        kind,
        {name: build(value, _inner_key(key, name)) for name, value in settings.items() if name != "_target_"},
        key,
    )


def build_own(settings: Any, key: str, kind: type) -> Any:
    """From the user's own config, whose plugins it imports."""
    _import_plugins(settings, key)
    if not isinstance(built := build(settings, key), kind):
        named = f"{key}=NAME or " * (key != "scene")
        raise InputError(f"the {key} keys describe no {key}; choose one with {named}{key}._target_=CLASS")
    return built


def _import_plugins(settings: Any, key: str) -> None:
    if isinstance(settings, dict):
        for name, inner in settings.items():
            _import_plugins(inner, _inner_key(key, name))
        with blaming(""):
            trust(targets_in(settings), f"{key}._target_")


def recorded(component: Any, settings: Json, key: str) -> Json:
    """The settings with defaults filled in and loose ends pinned: `build` makes the same component from them later."""
    record: Json = {"_target_": recorded_name(settings["_target_"])}
    for field in dataclasses.fields(component):
        value = getattr(component, field.name)
        nested = isinstance(settings.get(field.name), dict) and "_target_" in settings[field.name]
        record[field.name] = (
            recorded(value, settings[field.name], _inner_key(key, field.name)) if nested else _as_json(value)
        )
    with blaming(key):
        return record | (component.pinned() if hasattr(component, "pinned") else {})


def defaults_of(kind: Any) -> Json:
    """As they would be recorded."""
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    defaults = {each.name: getattr(each.default, "default", each.default) for each in fields}  # pydantic may wrap one
    missing = dataclasses.MISSING, PydanticUndefined
    return {name: _as_json(value) for name, value in defaults.items() if not any(value is each for each in missing)}


def with_values(settings: Json, values: Mapping[str, Any]) -> Json:
    """A copy of a scene's settings, with these keys set."""

    def replaced(part: Json, path: list[str], value: Any) -> Json:
        name = next((each for each in part if str(each) == path[0]), path[0])  # a map's classes are numbers
        return part | {name: replaced(part.get(name) or {}, path[1:], value) if path[1:] else value}

    for key, value in values.items():
        settings = replaced(settings, key_path(key), value)
    return settings


def key_path(key: str) -> list[str]:
    return key.removeprefix("scene.").split(".")


def _inner_key(key: str, name: str) -> str:
    """The scene's parts are groups, whose keys are typed without it."""
    return name if key == "scene" else f"{key}.{name}"


def _as_json(value: Any) -> Any:
    """Only an object that a caller hands over can hold what JSON cannot, and those are checked before any is saved."""
    return to_jsonable_python(value, fallback=repr)


def _describe(error: ValidationError, where: str, joiner: str) -> str:
    problem = error.errors()[0]
    inner = ".".join(map(str, problem["loc"]))
    key = joiner.join(filter(None, [where, inner]))
    key = re.sub(r"^scene\.(?=sensors\.|cameras\.|patches\.|obstacles\.|channels)", "", key)  # as the user types it
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    match problem["type"]:
        case "missing":
            return f"{key} is required; add it"
        case "union_tag_invalid":
            return f"{key}: there is no kind {problem['ctx']['tag']!r}; choose from {problem['ctx']['expected_tags']}"
        case "union_tag_not_found":
            return f"{key}.kind is required; add it"
        case "extra_forbidden" | "unexpected_keyword_argument":
            return f"{key} is an unknown key; remove it or correct its spelling"
        case _ if isinstance(problem["input"], str | int | float | None):
            return f"{key}={problem['input']!r}: {message}"
        case _:
            return f"{key}: {message}"
