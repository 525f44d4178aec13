"""Where a collector's config files are, and which groups and options they hold."""

import copy
import functools
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from omegaconf import OmegaConf

from collect_base.text import check_yaml_events, decoded
from collect_base.types import Json
from collectors.errors import InputError, suggestion
from collectors.run.overrides import explained
from conf import schema

BUILT_IN = Path(schema.__file__).parent
# A collector that has another's options, where it has none of that name
_BORROWS_FROM = {"wheeled": "hmmwv"}
# Their options choose a class, whose keys are then defaults. Those of other groups are presets.
CLASS_GROUPS = "terrain", "under", "driver", "engine", "dataset", "scene", "vehicle"
SOIL_MODELS = "crm", "scm"
_USERS_FILES = [f"{'[!.]*/' * depth}[!.]*.yaml" for depth in range(4)]
_MOST_REPEATED_VALUES = 5000


class Primary(NamedTuple):
    """Hydra's --config-path and --config-name."""

    folder: Path | None = None
    name: str | None = None


NO_PRIMARY = Primary()


def search_path(collector: str, config_dir: Path | None, config_path: Path | None = None) -> list[Path]:
    """The collector's config folders, first the one with its config.yaml. A user's is laid out as ours."""
    for flag, folder in (("--config-dir", config_dir), ("--config-path", config_path)):
        if folder and not folder.is_dir():
            raise InputError(f"{flag} {folder} is not a folder; check the path")
    roots = [BUILT_IN, *(folder.resolve() for folder in (config_dir, config_path) if folder)]
    known = {file.parent.name: file.parent for root in reversed(roots) for file in root.glob("*/config.yaml")}
    if collector not in known:
        raise InputError(f"there is no collector {collector}; {suggestion(collector, known)}")
    for file in (file for root in roots[1:] for pattern in _USERS_FILES for file in root.glob(pattern)):
        _check_size(file)
    borrowed = [BUILT_IN / _BORROWS_FROM[collector]] if collector in _BORROWS_FROM else []
    folders = [known[collector], *(root / collector for root in roots), *borrowed, *roots]
    return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]


def groups(collector: str, config_dir: Path | None = None, config_path: Path | None = None) -> dict[str, list[str]]:
    """The options of each group that the collector has: its own, the shared ones, and the user's."""
    folders = search_path(collector, config_dir, config_path)
    options = {name: _options(folders, name) for name in [*default_groups(folders[0]), *_own_groups(folders)]}
    if "soil" in options:
        options["under"] = [name for name in options["terrain"] if name not in SOIL_MODELS]
    return options


def default_groups(folder: Path) -> list[str]:
    """Those in the defaults list of a collector's config."""
    defaults = contents(folder / "config.yaml").get("defaults", [])
    if "collector" not in defaults:
        raise InputError(f"{folder / 'config.yaml'} lacks the shared keys; start it with defaults: [collector, _self_]")
    return [group.split()[-1] for entry in defaults if isinstance(entry, dict) for group in entry]


def find_file(folders: list[Path], name: str) -> Path | None:
    return next(filter(Path.is_file, (folder / f"{name.removesuffix('.yaml')}.yaml" for folder in folders)), None)


def primary_file(folders: list[Path], primary: Primary) -> Path:
    if file := find_file([primary.folder.resolve()] if primary.folder else folders, primary.name or "config"):
        return file
    remedy = f"put it in {primary.folder}, or check --config-name" if primary.folder else "add --config-path FOLDER"
    raise InputError(f"there is no config named {primary.name or 'config'}; {remedy}")


def contents(file: Path) -> Json:
    with explained([]):
        return copy.deepcopy(_parsed(file, file.read_bytes()))


@functools.lru_cache(maxsize=64)
def _parsed(file: Path, _content: bytes) -> Json:
    found: Any = OmegaConf.to_container(OmegaConf.load(file))
    return found if isinstance(found, dict) else {}


def leaves(part: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """By their dotted keys."""
    for key, value in part.items():
        yield from leaves(value, f"{prefix}{key}.") if isinstance(value, dict) else [(f"{prefix}{key}", value)]


def keys_set_by(file: Path) -> Iterator[str]:
    """As they would be typed: the groups that it chooses, and the keys that it sets."""
    config = contents(file)
    for entry in config.pop("defaults", None) or ():
        yield from (str(group).split()[-1].strip("/") for group in entry) if isinstance(entry, dict) else ()
    yield from (key for key, _ in leaves(config))


def keys_spelled_out(
    folders: list[Path], primary: Primary, choices: Mapping[str, str | None], typed: Collection[str]
) -> Iterator[str]:
    """Those in the user's own files, and in the presets that they chose."""
    options = {group: find_file(folders, f"{group}/{option}") for group, option in choices.items() if option}
    for group, file in [("", primary_file(folders, primary)), *options.items()]:
        chooser = group.partition("/")[0]
        if file and (not file.is_relative_to(BUILT_IN) or (chooser in typed and chooser not in CLASS_GROUPS)):
            header = re.search(r"(?m)^#\s*@package\s+(\S+)", decoded(file.read_bytes(), "replace"))
            package = (header[1] if header else group).removeprefix("_global_").strip(".")
            prefix = f"{package}." if package else ""
            yield from (prefix + key for key, value in leaves(contents(file)) if not str(value).startswith("${"))


def _check_size(file: Path) -> None:
    """Hydra would hang on it. It may be no config at all, so its other faults wait until Hydra loads it."""
    try:
        with suppress(OSError, yaml.YAMLError):
            check_yaml_events(yaml.parse(file.read_bytes(), yaml.CSafeLoader), _MOST_REPEATED_VALUES)
    except ValueError as error:
        raise InputError(f"cannot parse {file} ({error}); correct it") from None


def _options(folders: list[Path], group: str) -> list[str]:
    return sorted({file.stem for folder in folders for file in folder.glob(f"{group}/[!.]*.yaml")})


def _own_groups(folders: list[Path]) -> list[str]:
    """Those that only a user's folders have, such as `experiment`."""
    ours = {path.name for path in (*BUILT_IN.glob("*/"), *BUILT_IN.glob("*/*/"))} | {"hydra"}
    found = (file.parent for folder in folders for file in folder.glob("*/[!.]*.yaml"))
    return sorted({each.name for each in found if each.name not in ours and not (each / "config.yaml").exists()})
