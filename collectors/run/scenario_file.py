"""Read the user's own scenarios."""

import json
import logging
import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from collect_base.plugins import import_problem
from collect_base.types import Json
from collectors.errors import InputError
from collectors.run.components import blaming
from collectors.run.sources import plugin_targets
from scenarios import Scene

# A name becomes a file name, on any system that the dataset is copied to.
_NAME = re.compile(r"\w([\w .,+=@()-]*[\w)])?")
_LONGEST_NAME_BYTES = 200
# About 200,000 of the published scenarios
_LARGEST_FILE_BYTES = 2**29


def read_scenarios(path: Path, scene: Scene) -> list[Json]:
    document = _parse(path)
    scenarios = document.get("scenarios") if isinstance(document, dict) else None
    if not scenarios and isinstance(document, dict) and "scenario_generator" in document:
        raise InputError(
            f"{path} has a scenario_generator and no scenarios; give a collector_config.resolved.json, or use +dataset="
        )
    if not isinstance(scenarios, list) or not scenarios:
        raise InputError(f'{path} holds no scenarios; it should be {{"scenarios": [...]}} with at least one')

    for target in sorted(plugin_targets(*scenarios)):  # the file may be a download
        if problem := import_problem(target):
            raise InputError(f"{path} names the class {target}, and {problem}")

    checked: dict[str, Json] = {}
    for number, scenario in enumerate(scenarios, 1):
        name = scenario.get("name") if isinstance(scenario, dict) else None
        if not isinstance(name, str):
            raise InputError(f'{path}: scenario {number} has no name; give it one as text, such as "name": "turn_1"')
        name = scenario["name"] = unicodedata.normalize("NFC", name)  # macOS may save an accent as its own character
        if not _NAME.fullmatch(name) or len(name.encode()) > _LONGEST_NAME_BYTES:
            raise InputError(
                f"{path}: the name {name!r} cannot be a file name; use up to {_LONGEST_NAME_BYTES} letters, digits, "
                "_, - and ., and start and end with a letter or digit"
            )
        on_disk = name.casefold()
        if on_disk in checked:
            raise InputError(f"{path}: duplicate name {name!r}; give each scenario its own, in more than letter case")
        with blaming(f"{path}: scenario {name!r}", joiner=": "):
            checked[on_disk] = scene.checked_scenario(scenario)
            if not scene.planned_rows(checked[on_disk]):
                raise ValueError("it is too short to hold a row; make it longer")
    _warn_of_other_ground(path, document, scene)
    return list(checked.values())


def _warn_of_other_ground(path: Path, document: Json, scene: Scene) -> None:
    """A collector's resolved config names its terrain too, and a user may take it that we follow."""
    theirs, ours = (config.get("terrain") for config in (document, scene.published_config()))
    if isinstance(theirs, dict) and ours and theirs.get("type", ours["type"]) != ours["type"]:
        message = "%s is for %s terrain and this run is on %s; only its scenarios are read, so set terrain="
        logging.getLogger(__name__).warning(message, path, theirs["type"], ours["type"])


def _parse(path: Path) -> Any:
    try:
        if path.stat().st_size > _LARGEST_FILE_BYTES:
            raise InputError(
                f"scenario_file={path} is larger than {_LARGEST_FILE_BYTES >> 20} MiB; split it into several"
            )
        content = path.read_bytes()  # both parsers detect a byte order mark
    except OSError as error:
        raise InputError(f"cannot read scenario_file={path} ({error.strerror}); check the path") from None
    try:
        if path.suffix.lower() == ".json":
            return json.loads(content, object_pairs_hook=_without_repeats)
        return yaml.load(content, _Loader)
    except (ValueError, TypeError, RecursionError, yaml.YAMLError) as error:
        raise InputError(
            f"cannot parse {path} ({' '.join(str(error).split())}); correct it and save it as UTF-8"
        ) from None


def _without_repeats(pairs: list[tuple[Any, Any]]) -> Json:
    """Both formats would silently keep the last of two equal keys."""
    if repeated := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise ValueError(f"the key {repeated[0]} appears twice")
    return dict(pairs)


class _Loader(yaml.SafeLoader):
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        _without_repeats([(key.value, None) for key, _ in node.value])
        return node
