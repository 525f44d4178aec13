"""From command-line overrides to a checked config."""

import dataclasses
import json
import pkgutil
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from operator import getitem
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from omegaconf import DictConfig, OmegaConf, open_dict, read_write

from collect_base.names import path_of, stable_name
from collect_base.types import Json
from collectors.errors import InputError, suggestion
from collectors.run.components import construct
from collectors.run.config_files import (
    BUILT_IN,
    NO_PRIMARY,
    SOIL_MODELS,
    Primary,
    contents,
    default_groups,
    find_file,
    groups,
    keys_set_by,
    keys_spelled_out,
    leaves,
    primary_file,
    search_path,
)
from collectors.run.overrides import (
    UNDER,
    explained,
    for_hydra,
    from_environment,
    presets_in,
    quoted,
    refuse_hydras_own,
    split,
)
from conf.schema import CollectorConfig
from drivers import Driver

COLLECTORS = "hmmwv", "wheeled", "m113", "arm", "tabletop"
_JOINT_KEYS = frozenset({"physics", "scene.exact_joints"})
# A resolver, such as ${now:...} or ${oc.env:...}, may give another value at another time or place.
_RESOLVER = re.compile(r"\$\{[\w.]+:")
# In place of null, for a group that another option's defaults refer to
_UNSET = "unset"
_LAYERED = "ours_then_the_users"
# Hydra only composes here, and loading these would take a third of its time.
_HYDRAS_GROUPS = "output", "launcher", "sweeper", "help", "hydra_help", "hydra_logging", "job_logging", "env"
_WITHOUT_HYDRAS_OPTIONS = [f"~hydra/{group}" for group in _HYDRAS_GROUPS]


@dataclass(frozen=True)
class Request:
    """What the user asked for. `choices` has each group's option, and `given` the keys that they typed."""

    collector: str
    config: CollectorConfig
    choices: dict[str, str | None]
    given: frozenset[str]
    config_dir: Path | None
    # From a caller in this process, to be used as it is
    driver: Driver | None = None
    # What counts as typed when a folder is resumed: the keys of the user's own files and objects, and of typed presets
    spelled_out: frozenset[str] = frozenset()
    # The config's name and the dataset's, if they are those of a folder that is resumed
    recorded_names: tuple[str, str] | None = None
    # The keys whose values came from resolvers, with those values
    resolved: Json = dataclasses.field(default_factory=dict)


def compose(
    collector: str, overrides: Sequence[str], config_dir: Path | None = None, primary: Primary = NO_PRIMARY
) -> Request:
    if collector == "wheeled" and any(split(each)[0].partition(".")[0] == "dataset" for each in overrides):
        raise InputError("the published recipes are those of collectors.hmmwv; leave dataset out, or run that")
    composed, given = hydra_config(collector, overrides, config_dir, primary)
    choices = {group: None if name == _UNSET else name for group, name in composed.hydra.runtime.choices.items()}
    if typed := dict(map(split, overrides)).get("randomize"):
        choices["randomize"] = "_".join(presets_in(typed))
    choices["under"] = choices.pop(UNDER, None)
    _check_soil_groups(choices, collector)
    values = job_values(composed, overrides)
    _name_soils(values, folders := search_path(collector, config_dir, primary.folder))
    written = list(leaves(job_values(composed, overrides, resolve=False)))
    for group in ("vehicle", "engine"):
        if not any(re.search(rf"\$\{{[^}}]*\b{group}\b", str(text)) for _, text in written):
            _refuse_unused(group, given, dict(map(split, overrides)), values)
    resolved = {key: reduce(getitem, key.split("."), values) for key, text in written if _RESOLVER.search(str(text))}
    unset = {
        key: None for key, value in contents(BUILT_IN / "collector.yaml").items() if value is None and key in given
    }
    config = construct(CollectorConfig, unset | values, "")  # ~key removes one
    # The scene gets these only where there are any, because a user's scene need not have the field.
    for group in ("sensors", "patches", "obstacles", "cameras", "lidar"):
        if (keys := getattr(config, group)) is not None and config.scene.setdefault(group, keys) != keys:
            raise InputError(f"scene.{group} does not go with the {group} group; write its keys as {group}.KEY")
    # physics=published sets this key for our scenes. A user's scene need not have it.
    if "physics" not in _fields_of(config.scene.get("_target_"), default={"physics"}) and "scene.physics" not in given:
        config.scene.pop("physics", None)
    if config.channels:
        if "channels" not in _fields_of(config.scene.get("_target_"), default={"channels"}):
            raise InputError(f"the {collector} collector has no channels; leave the key out")
        config.scene["channels"] = [config.channels] if isinstance(config.channels, str) else config.channels
    spelled_out = frozenset(keys_spelled_out(folders, primary, choices, given))
    return Request(collector, config, choices, given, config_dir, spelled_out=spelled_out, resolved=resolved)


def _refuse_unused(group: str, given: frozenset[str], typed: dict[str, str], values: Json) -> None:
    """Nothing in the config refers to this group. In one that was saved resolved, the scene has a copy of it."""
    scene = values.get("scene")
    copy = scene.get(group) if isinstance(scene, dict) else None
    for key in sorted(each for each in given if each.partition(".")[0] == group):
        if copy is None:
            other = ", or run collectors.wheeled" * (group == "vehicle")
            raise InputError(f"{key} has no effect on this collector; leave it out{other}")
        if key in typed and copy != values.get(group):
            raise InputError(f"{key} has no effect, since the config has its own scene.{group}; write scene.{key}")


def _check_soil_groups(choices: dict[str, str | None], collector: str) -> None:
    terrain = choices.get("terrain", "crm")
    if terrain == "scm" and choices.get("resolution"):
        raise InputError("resolution is that of SPH soil; leave it out, or set terrain.spacing_m")
    for group in ("soil", "resolution", "under"):
        if choices.get(group) and terrain not in SOIL_MODELS:
            models = "scm" if collector == "m113" else "crm" if group == "resolution" else "crm or terrain=scm"
            beneath = "" if group == "under" or terrain == "flat" else f", and under={terrain}"
            raise InputError(f"{group}={choices[group]} has no effect on rigid ground; add terrain={models}{beneath}")


def _name_soils(values: Json, folders: list[Path]) -> None:
    """In `terrain.soils`, a name stands for the keys that `soil=NAME` sets."""
    scene = values.get("scene")
    for terrain in (values.get("terrain"), scene.get("terrain") if isinstance(scene, dict) else None):
        soils = terrain.get("soils") if isinstance(terrain, dict) else None
        for number, name in soils.items() if isinstance(soils, dict) else ():
            if isinstance(name, str):
                known = {file.stem: file for each in reversed(folders) for file in each.glob("soil/scm/*.yaml")}
                if name not in known:
                    raise InputError(f"terrain.soils.{number}: there is no soil {name}; {suggestion(name, known)}")
                keys = contents(known[name])
                keys.pop("depth_m", None)  # all lie on one floor
                soils[number] = keys  # type: ignore[index]


def hydra_config(
    collector: str, overrides: Sequence[str], config_dir: Path | None, primary: Primary = NO_PRIMARY
) -> tuple[DictConfig, frozenset[str]]:
    """The config, and the keys that the user has set: on the command line, in an experiment, or in a primary config."""
    folders, options = search_path(collector, config_dir, primary.folder), groups(collector, config_dir, primary.folder)
    in_defaults, typed = default_groups(folders[0]), dict(map(split, overrides))
    translated = [for_hydra(override, options, in_defaults) for override in overrides]
    own_groups = typed.keys() & options.keys() - {*in_defaults, "under"}
    own_files = [file for group in own_groups if (file := find_file(folders, f"{group}/{typed[group]}"))]
    file = primary_file(folders, primary)
    is_whole = "_target_" in (contents(file).get("scene") or {})
    given = frozenset(chain(typed, *map(keys_set_by, own_files if is_whole else [*own_files, file])))
    for key in given:
        refuse_hydras_own(key)
    first, name = (file.parent, file.stem) if is_whole else (folders[0], _layered(file))
    searched = ",".join(
        quoted(f"file://{folder}") for folder in dict.fromkeys([*folders, file.parent]) if folder != first
    )
    with explained(overrides), _own_hydra(), hydra.initialize_config_dir(str(first), version_base="1.3"):
        own = f"hydra.searchpath=[{searched}]", *_WITHOUT_HYDRAS_OPTIONS
        composed = hydra.compose(name, [*own, *translated], return_hydra_config=True)
        _decode_variables(composed)
        # Whichever option names that engine, it has its own joints, and our default is not for it.
        on_chrono_vehicle = stable_name(OmegaConf.select(composed, "engine._target_")) == "scenarios.ChronoVehicle"
        has_chronos_joints = on_chrono_vehicle or OmegaConf.select(composed, "scene.physics") == "published"
        if has_chronos_joints and "exact_joints" in composed.scene and not given & _JOINT_KEYS:
            composed.scene.exact_joints = False
        for group in ("driver", "terrain"):
            _fit_to_class(composed, group, given)
        return composed, given


def _layered(file: Path) -> str:
    """The name of a config that lays a user's file over the collector's, as an experiment is laid."""
    own = contents(file)
    listed = [entry for entry in own.pop("defaults", None) or () if entry not in ("config", "_self_")]
    chosen = [entry for entry in listed if isinstance(entry, dict)]
    overriding = [{f"override {group.split()[-1]}": option} for entry in chosen for group, option in entry.items()]
    defaults = ["config", *(entry for entry in listed if entry not in chosen), "_self_", *overriding]
    ConfigStore.instance().store(_LAYERED, {"defaults": defaults, **own})
    return _LAYERED


def _decode_variables(composed: DictConfig) -> None:
    """`oc.env` gives text, also for shard=${oc.env:SLURM_ARRAY_TASK_ID}."""
    for key, text in leaves(job_values(composed, [], resolve=False)):
        value = OmegaConf.select(composed, key) if re.fullmatch(r"\$\{oc\.env:[^{}]*\}", str(text)) else None
        if isinstance(value, str) and (decoded := from_environment(key, value)) != value:
            # Still a resolver, so that `submit` hands its value on.
            OmegaConf.update(composed, key, f"${{oc.decode:'{json.dumps(decoded)}'}}")


def _fit_to_class(composed: DictConfig, group: str, typed: frozenset[str]) -> None:
    """A class that is named in place of an option's, and does not take that option's keys, gets the typed ones only."""
    if f"{group}._target_" not in typed:
        return
    settings = composed[group]
    inherited = {str(key) for key in settings} - {key.split(".")[1] for key in typed if key.startswith(f"{group}.")}
    if not inherited <= _fields_of(settings._target_, default=inherited):
        with open_dict(composed), read_write(composed.hydra):
            for key in inherited:
                del settings[key]
            composed.hydra.runtime.choices[group] = re.split(r"[.:]", settings._target_)[-1].lower()


def _fields_of(target: object, default: set[str]) -> set[str]:
    """`default` for what is no dataclass, which building it will explain."""
    try:
        return {field.name for field in dataclasses.fields(pkgutil.resolve_name(path_of(target)))}
    except (ImportError, AttributeError, TypeError, ValueError):
        return default


def job_values(composed: DictConfig, overrides: Sequence[str], resolve: bool = True) -> Json:
    with explained(overrides):
        keys = [str(key) for key in composed if key != "hydra"]
        job = OmegaConf.masked_copy(composed, keys) if resolve else composed  # Hydra's own need not resolve
        values: Any = OmegaConf.to_container(job, resolve=resolve, throw_on_missing=resolve)
        return {key: values[key] for key in keys}


@contextmanager
def _own_hydra() -> Iterator[None]:
    """Hydra keeps one instance for the process, and the caller may be a Hydra program itself."""
    theirs, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
    try:
        yield
    finally:
        GlobalHydra.instance().hydra = theirs
