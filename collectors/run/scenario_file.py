"""Read the user's own scenarios: written out, recorded, or planned earlier."""

import csv
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from collect_base.names import stable_name, trust
from collect_base.text import check_yaml_events, decoded, parse_json
from collect_base.types import Json
from collectors.errors import InputError
from collectors.run.components import blaming
from collectors.run.drives import csv_drive, parquet_drive, replayed, text_drive
from collectors.run.sources import plugin_targets
from collectors.store.folder import MANIFEST, DatasetFolder
from collectors.store.shard import footer_sidecar
from conf.schema import DriveColumns
from scenarios import Scene

# A name becomes a file name, on any system that the dataset is copied to.
_NAME = re.compile(r"\w([\w .,+=@()-]*[\w)])?")
_LONGEST_NAME_BYTES = 200
# About 200,000 of the published scenarios
_LARGEST_FILE_BYTES = 2**29
_MOST_REPEATED_VALUES = 1_000_000
_TABLES = {".csv": csv_drive, ".tsv": csv_drive, ".parquet": parquet_drive, ".txt": text_drive, ".dat": text_drive}
_SUFFIXES = *_TABLES, ".json", ".jsonl", ".yaml", ".yml"
_warn = logging.getLogger(__name__).warning


def read_scenarios(
    path: Path,
    scene: Scene,
    keys: DriveColumns | None = None,
    terrain: Json | None = None,
    trusted: bool = False,
    readings: list[str] | None = None,
) -> list[Json]:
    """`terrain` is this run's, as it is recorded. `readings` gets a line for each way in which drives were read."""
    keys = keys or DriveColumns()
    checked: dict[str, Json] = {}
    files, reader = _files(path), _Reader(scene, keys, terrain)
    if keys != DriveColumns() and not any(file.suffix.lower() in _TABLES for file in files):
        raise InputError(f"the drive keys are for tables, and {path} holds none; leave them out")
    for file in files:
        scenarios = reader.scenarios(file)
        with blaming(str(file)):
            _import_plugins(plugin_targets(*scenarios), trusted)
        for number, scenario in enumerate(scenarios, 1):
            name = _name(file, number, scenario)
            if name.casefold() in checked:
                raise InputError(
                    f"{file}: duplicate name {name!r}; give each scenario its own, in more than letter case"
                )
            with blaming(f"{file}: scenario {name!r}", joiner=": "):
                checked[name.casefold()] = scene.checked_scenario(storable(scenario | {"name": name}))
                if not scene.planned_rows(checked[name.casefold()]):
                    raise ValueError("it is too short to hold a row; make it longer")
    warn_of_doubts(scene, checked.values())
    if readings is not None:
        for reading, (first, *others) in reader.readings.items():
            readings.append(f"{first.name}{f' and {len(others):,} more' * bool(others)}: {reading}")
    if reader.on_other_ground:
        _warn("%s was driven on other ground than this run's; only its commands are read", reader.on_other_ground[0])
    return list(checked.values())


def _import_plugins(plugins: frozenset[str], trusted: bool) -> None:
    """The file may be a download."""
    if plugins and not trusted:
        raise ValueError(
            f"it names the class {min(plugins)}, and importing that runs code; if it is yours, add trust=true"
        )
    trust(sorted(plugins))


def storable(scenario: Json) -> Json:
    for key in ("name", "family"):
        if re.search("[\ud800-\udfff]", str(scenario.get(key))):
            raise ValueError(f"{key}={scenario[key]!a} has half of a character; write it again, as UTF-8")
    return scenario


def warn_of_doubts(scene: Scene, scenarios: Iterable[Json]) -> None:
    doubtful: dict[str, list[str]] = {}
    for scenario in scenarios:
        for doubt in scene.scenario_doubts(scenario):
            doubtful.setdefault(doubt, []).append(scenario["name"])
    for doubt, (first, *others) in doubtful.items():
        _warn("in scenario %r%s, %s", first, f" and {len(others):,} more" * bool(others), doubt)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if (path / MANIFEST).is_file():
        shards = map((folder := DatasetFolder.open(path)).shard, folder.shard_numbers())
        files = [shard.rows_path(each) for shard in shards for each in sorted(shard.done_ids())]
    else:
        found = sorted(each for each in path.iterdir() if not each.name.startswith((".", "~$")))
        known = [each for each in found if each.suffix.lower() in _SUFFIXES and each.is_file()]
        files = [each for each in known if _rows_of(each) == each]
        if files and (skipped := [each.name for each in found if each not in known]):
            _warn("skipped in %s, as no scenario or drive: %s", path, ", ".join(skipped))
    if not files:
        raise InputError(f"scenario_file={path} holds no scenarios; put {', '.join(_SUFFIXES)} files in it")
    return files


def _rows_of(path: Path) -> Path:
    """An episode's sidecar stands for the rows beside it."""
    rows = path.with_suffix(".parquet")
    return rows if path.suffix == ".json" and rows.is_file() and _sidecar_in(rows.read_bytes()) else path


def _sidecar_in(content: bytes) -> Json | None:
    with suppress(KeyError, TypeError, ValueError, OSError, pa.ArrowException):
        return footer_sidecar(content)
    return None


def _name(path: Path, number: int, scenario: Any) -> str:
    name = scenario.get("name") if isinstance(scenario, dict) else None
    if not isinstance(name, str):
        raise InputError(f'{path}: scenario {number} has no name; give it one as text, such as "name": "turn_1"')
    name = unicodedata.normalize("NFC", name)  # macOS may save an accent as its own character
    if not _NAME.fullmatch(name) or len(name.encode()) > _LONGEST_NAME_BYTES:
        raise InputError(
            f"{path}: the name {name!r} cannot be a file name; use up to {_LONGEST_NAME_BYTES} letters, digits, "
            "_, - and ., and start and end with a letter or digit"
        )
    return name


class _Reader:
    """A file's ending says what it is. Any that is not known is YAML."""

    def __init__(self, scene: Scene, keys: DriveColumns, terrain: Json | None) -> None:
        self._scene, self._keys, self._terrain = scene, keys, terrain
        self.on_other_ground: list[Path] = []
        self.readings: dict[str, list[Path]] = {}

    def scenarios(self, path: Path) -> list[Any]:
        try:
            path = _rows_of(path)
            if path.stat().st_size > _LARGEST_FILE_BYTES:
                raise InputError(f"{path} is larger than {_LARGEST_FILE_BYTES >> 20} MiB; split it into several")
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot read scenario_file={path} ({error.strerror}); check the path") from None
        if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
            raise InputError(f"{path} is a workbook; save its sheet as CSV")
        if path.suffix.lower() not in _TABLES:
            return self._listed(path, _parse(path, content))
        try:
            if not (sidecar := _sidecar_in(content) if path.suffix.lower() == ".parquet" else None):
                drive = _TABLES[path.suffix.lower()](path, content, self._keys)
                self.readings.setdefault(drive.reading, []).append(path)
                return [drive.scenario]
            if _ground_of(sidecar["spec"]["scene"].get("terrain")) != _ground_of(self._terrain):
                self.on_other_ground.append(path)
            return [replayed(path, content, sidecar)]
        except (ValueError, OSError, csv.Error, pa.ArrowException) as error:
            raise InputError(f"cannot read {path}: {error}") from None

    def _listed(self, path: Path, document: Any) -> list[Any]:
        scenarios = document.get("scenarios") if isinstance(document, dict) else None
        generator = document.get("scenario_generator") if isinstance(document, dict) else None
        if generator and not scenarios:
            raise InputError(
                f"{path} has a scenario_generator and no scenarios; give a collector_config.resolved.json, "
                "or use +dataset="
            )
        if not isinstance(scenarios, list) or not scenarios:
            raise InputError(f'{path} holds no scenarios; it should be {{"scenarios": [...]}} with at least one')
        if generator and sum(_counts(generator)) > len(scenarios) * ("dataset_name" in document):
            _warn("the scenario_generator of %s is not run; only its %d scenarios are", path, len(scenarios))
        # A collector's resolved config names its terrain too, and a user may take it that we follow.
        theirs, ours = (config.get("terrain") for config in (document, self._scene.published_config()))
        if isinstance(theirs, dict) and ours and theirs.get("type", ours["type"]) != ours["type"]:
            message = "%s is for %s terrain and this run is on %s; only its scenarios are read, so set terrain="
            _warn(message, path, theirs["type"], ours["type"])
        return scenarios


def _counts(generator: Any) -> Iterator[int]:
    """Of its families. A resolved config has them all among its scenarios."""
    with suppress(KeyError, TypeError, ValueError):
        yield from (int(family["count"]) for family in generator["families"])


def _ground_of(terrain: Json | None) -> tuple[object, ...]:
    return (stable_name(terrain["_target_"]), terrain.get("sha256"), terrain.get("map_seed")) if terrain else ()


def _parse(path: Path, content: bytes) -> Any:
    try:
        text = decoded(content)
        if path.suffix.lower() == ".jsonl":
            lines = [parse_json(line) for line in text.splitlines() if line.strip()]
            return {"scenarios": [line.get("scenario", line) if isinstance(line, dict) else line for line in lines]}
        if path.suffix.lower() == ".json":
            return parse_json(text)
        check_yaml_events(YAML(typ="safe", pure=True).parse(text), _MOST_REPEATED_VALUES)
        return YAML(typ="safe", pure=True).load(text)
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, TypeError, YAMLError) as error:
        problem = str(error).partition("To suppress")[0]
        raise InputError(f"cannot parse {path} ({' '.join(problem.split())}); correct it") from None
