"""From command-line overrides to a checked config."""

import dataclasses
import pkgutil
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import hydra
import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, OverrideParseException
from omegaconf import DictConfig, OmegaConf, open_dict, read_write
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from collect_base.names import stable_name
from collect_base.types import Json
from collectors.errors import InputError, suggestion
from collectors.run.components import construct
from conf import schema
from conf.schema import CollectorConfig
from drivers import Driver

COLLECTORS = "hmmwv", "m113", "arm", "tabletop"
BUILT_IN = Path(schema.__file__).parent
JOINT_KEYS = frozenset({"physics", "scene.exact_joints"})
# In Hydra's words: an option of the terrain group, as the ground under soil
_UNDER = "terrain@terrain.under"
# Those whose values are text, whatever they look like
_TEXT_KEY = re.compile(r"out|tag|.*_file|.*[._]path|drive\.(time|steering|throttle|braking|pedal)")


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
    # Whether names say which maps, soil and driver, as they did not in release 202ab71
    full_names: bool = True


def search_path(collector: str, config_dir: Path | None) -> list[Path]:
    """The collector's config folders, first the one with its config.yaml. A user's is laid out as ours."""
    if config_dir and not config_dir.is_dir():
        raise InputError(f"--config-dir {config_dir} is not a folder; check the path")
    roots = [BUILT_IN, *([config_dir.resolve()] if config_dir else [])]
    known = {file.parent.name: file.parent for root in reversed(roots) for file in root.glob("*/config.yaml")}
    if collector not in known:
        raise InputError(f"there is no collector {collector}; {suggestion(collector, known)}")
    folders = [known[collector], *(root / collector for root in roots), *roots]
    return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]


def groups(collector: str, config_dir: Path | None = None) -> dict[str, list[str]]:
    """The options of each group that the collector has: its own, the shared ones, and the user's."""
    folders = search_path(collector, config_dir)
    with _explained([]):
        config = OmegaConf.to_container(OmegaConf.load(folders[0] / "config.yaml"))
    defaults = config.get("defaults", []) if isinstance(config, dict) else []
    if "collector" not in defaults:
        raise InputError(
            f"{folders[0] / 'config.yaml'} lacks the shared keys; start it with defaults: [collector, _self_]"
        )
    names = [group for entry in defaults if isinstance(entry, dict) for group in entry]
    options = {
        name: sorted({file.stem for folder in folders for file in folder.glob(f"{name}/[!.]*.yaml")}) for name in names
    }
    if "crm" in options.get("terrain", ()):
        options["under"] = [name for name in options["terrain"] if name != "crm"]
    return options


def compose(collector: str, overrides: Sequence[str], config_dir: Path | None = None) -> Request:
    composed = hydra_config(collector, overrides, config_dir)
    choices = dict(composed.hydra.runtime.choices)
    choices["under"] = choices.pop(_UNDER, None)
    for group in ("soil", "resolution", "under"):
        if choices.get(group) and choices.get("terrain", "crm") != "crm":
            beneath = "" if group == "under" or choices["terrain"] == "flat" else f" under={choices['terrain']}"
            raise InputError(f"{group}={choices[group]} has no effect on rigid ground; add terrain=crm{beneath}")
    config = construct(CollectorConfig, job_values(composed, overrides), "")
    # The scene gets these only where there are any, because a user's scene need not have the field.
    for group in ("sensors", "patches"):
        if (keys := getattr(config, group)) is not None and config.scene.setdefault(group, keys) != keys:
            raise InputError(f"scene.{group} does not go with the {group} group; write its keys as {group}.KEY")
    if config.channels:
        if "channels" not in _fields_of(config.scene.get("_target_"), default={"channels"}):
            raise InputError(f"the {collector} collector has no channels; leave the key out")
        config.scene["channels"] = [config.channels] if isinstance(config.channels, str) else config.channels
    return Request(collector, config, choices, _typed(overrides), config_dir)


def hydra_config(collector: str, overrides: Sequence[str], config_dir: Path | None) -> DictConfig:
    (first, *others), options = search_path(collector, config_dir), groups(collector, config_dir)
    searched = ",".join(_quoted(f"file://{folder}") for folder in others)
    for_hydra = [f"hydra.searchpath=[{searched}]", *(_for_hydra(*split(override), options) for override in overrides)]
    with _explained(overrides), _own_hydra(), hydra.initialize_config_dir(str(first), version_base="1.3"):
        composed = hydra.compose("config", for_hydra, return_hydra_config=True)
        # Whichever option names that engine, it has its own joints, and our default is not for it.
        on_chrono_vehicle = stable_name(OmegaConf.select(composed, "engine._target_")) == "scenarios.ChronoVehicle"
        if on_chrono_vehicle and "exact_joints" in composed.scene and not _typed(overrides) & JOINT_KEYS:
            composed.scene.exact_joints = False
        for group in ("driver", "terrain"):
            _fit_to_class(composed, group, _typed(overrides))
        return composed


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
        return {field.name for field in dataclasses.fields(pkgutil.resolve_name(stable_name(target)))}
    except (ImportError, AttributeError, TypeError, ValueError):
        return default


def job_values(composed: DictConfig, overrides: Sequence[str], resolve: bool = True) -> Json:
    with _explained(overrides):
        job = OmegaConf.masked_copy(composed, [str(key) for key in composed if key != "hydra"])
        return OmegaConf.to_container(job, resolve=resolve, throw_on_missing=resolve)  # type: ignore[return-value]


def split(override: str) -> tuple[str, str]:
    key, equals, value = override.lstrip("+").partition("=")
    if not equals or not re.fullmatch(r"[\w.]+", key):
        raise InputError(f"cannot read {override}; write each setting as key=value, or see --help")
    if key.startswith("hydra."):
        raise InputError(f"{key} has no effect here; choose the dataset's folder with out=")
    return key, value


def _typed(overrides: Sequence[str]) -> frozenset[str]:
    return frozenset(split(override)[0] for override in overrides)


@contextmanager
def _own_hydra() -> Iterator[None]:
    """Hydra keeps one instance for the process, and the caller may be a Hydra program itself."""
    theirs, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
    try:
        yield
    finally:
        GlobalHydra.instance().hydra = theirs


@contextmanager
def _explained(overrides: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except OverrideParseException as error:
        raise InputError(
            f"cannot read {error.override.lstrip('+')}; put the value in quotes: \"key='value'\""
        ) from None
    except MissingMandatoryValue as error:
        raise InputError(f"{error.full_key} is required; add {error.full_key}=...") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise InputError(
            f"cannot parse a config file ({' '.join(str(error).split())}); correct it and save it as UTF-8"
        ) from None
    except (HydraException, OmegaConfBaseException) as error:
        key = getattr(error, "full_key", None) or " ".join(overrides)
        remedy = "add --multirun to sweep it" if str(error).startswith("Ambiguous value") else "see --help"
        raise InputError(f"cannot apply {key}: {str(error).splitlines()[0]}; {remedy}") from None


def _for_hydra(key: str, value: str, options: dict[str, list[str]]) -> str:
    """A plus sign makes no difference. Unknown keys pass here and are refused by the dataclasses, by name."""
    if key.partition(".")[0] == "terrain" and "terrain" not in options:
        raise InputError(f"{key} has no effect on this collector; leave it out")
    if key.startswith("under.") and "under" in options:
        raise InputError(f"{key} belongs to the terrain; write terrain.{key}")
    if key in options:
        if value not in options[key]:
            remedy = "add --multirun to sweep it" if "," in value else suggestion(value, options[key])
            raise InputError(f"there is no {key}={value}; {remedy}")
        return f"+{_UNDER}={value}" if key == "under" else f"{key}={value}"
    if _TEXT_KEY.fullmatch(key) and value != "null" and not re.fullmatch(r"'.*'|\".*\"", value):
        # Hydra's grammar would refuse or misread commas, brackets, digits alone and non-ASCII letters.
        value = _quoted(value)
    return f"++{key}={value}"


def _quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()
