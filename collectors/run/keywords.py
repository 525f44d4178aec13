"""Settings that a Python caller gives as keywords: plain values, and driver or terrain objects."""

import dataclasses
import json
import os
import pkgutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from collect_base.names import name_of, path_of
from collect_base.types import Json
from collectors.errors import InputError
from collectors.run.config import Request, compose
from collectors.run.overrides import quoted
from drivers import Driver
from terrain import Crm, Scm, Terrain

type Folder = str | os.PathLike[str]

_OBJECTS: dict[str, type] = {"driver": Driver, "terrain": Terrain}
_SOILS: dict[type, str] = {Crm: "crm", Scm: "scm"}


def request_of(collector: str, overrides: Sequence[str], config_dir: Folder | None, keys: Json) -> Request:
    objects = {key: keys[key] for key, kind in _OBJECTS.items() if isinstance(keys.get(key), kind)}
    typed = [*overrides, *_overrides({key: value for key, value in keys.items() if key not in objects})]
    for group in objects.keys() & {each.lstrip("+~").partition("=")[0].partition(".")[0] for each in typed}:
        raise InputError(f"{group} is given both as an object and by keys; leave one out")
    if "terrain" in objects:
        typed.append(f"terrain={_SOILS.get(type(objects['terrain']), 'flat')}")
    request = compose(collector, typed, Path(config_dir).expanduser() if config_dir else None)
    settings = {group: _settings_of(each) for group, each in objects.items()}
    scene = request.config.scene | {key: settings[key] for key in settings.keys() & {"terrain"}}
    return dataclasses.replace(
        request,
        config=dataclasses.replace(request.config, scene=scene, **settings),  # type: ignore[arg-type]
        choices=request.choices | {group: type(each).__name__.lower() for group, each in objects.items()},
        given=request.given.union(objects),
        spelled_out=request.spelled_out.union(objects),
        driver=objects.get("driver"),
    )


def check_recordable(request: Request, group: str, in_workers: bool) -> None:
    """A dataset names a class and its fields, and whoever simulates its episodes builds the object from those."""
    settings = getattr(request.config, group) or {}
    target = settings.get("_target_", "")
    if isinstance(target, type) or (in_workers and target.startswith("__main__.")):
        raise InputError(f"a dataset must be able to import the {group}'s class; define it at the top of a module")
    try:
        to_jsonable_python(settings)
    except PydanticSerializationError as error:
        raise InputError(f"a dataset cannot record the {group}'s fields ({error}); give it numbers and paths") from None


def _overrides(keys: Json, prefix: str = "") -> Iterator[str]:
    for key, value in keys.items():
        if isinstance(value, dict):
            yield from _overrides(value, f"{prefix}{key}.")
        elif isinstance(value, str | os.PathLike):
            yield f"{prefix}{key}={value}"
        else:
            try:
                yield f"{prefix}{key}={_literal(value)}"
            except TypeError:
                kind = f"an instance of {_OBJECTS[key].__name__}" if key in _OBJECTS else "a number, a list"
                raise InputError(f"{prefix}{key}={value!r} cannot be a setting; give {kind} or text") from None


def _literal(value: Any) -> str:
    """In Hydra's grammar, which has no quotes around keys."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_literal(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_literal, value)) + "]"
    return quoted(str(value)) if isinstance(value, str | os.PathLike) else json.dumps(value, default=float)


def _settings_of(component: Any) -> Json:
    """A class that its name does not lead to, such as one defined in a function, stands for itself."""
    target: object = type(component)
    with suppress(ImportError, AttributeError, ValueError):
        if pkgutil.resolve_name(path_of(name := name_of(type(component)))) is target:
            target = name
    fields = dataclasses.fields(component) if dataclasses.is_dataclass(component) else ()
    values = {field.name: getattr(component, field.name) for field in fields}
    return {
        "_target_": target,
        **{key: _settings_of(each) if isinstance(each, Terrain) else each for key, each in values.items()},
    }
