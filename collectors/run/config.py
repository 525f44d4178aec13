"""From command-line overrides to a checked config."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources

import hydra
import yaml
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, OverrideParseException
from omegaconf import OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from collectors.errors import InputError, suggestion
from collectors.run.components import construct
from conf.schema import CollectorConfig
from drivers.base import Json

COLLECTORS = "hmmwv", "m113", "arm", "tabletop"
_PATH_KEY = re.compile(r"out|.*_file|.*\.path")


@dataclass(frozen=True)
class Request:
    """What the user asked for. `choices` has each group's option, and `given` the keys that they typed."""

    collector: str
    config: CollectorConfig
    choices: dict[str, str | None]
    given: frozenset[str]


def groups(collector: str) -> dict[str, list[str]]:
    """The options of each group that the collector has: its own, and the shared ones."""
    root = resources.files("conf")
    defaults = yaml.safe_load(root.joinpath(collector, "config.yaml").read_text())["defaults"]
    return {
        group: sorted(
            {
                file.name.removesuffix(".yaml")
                for folder in (root / collector / group, root / group)
                if folder.is_dir()
                for file in folder.iterdir()
            }
        )
        for entry in defaults
        if isinstance(entry, dict)
        for group in entry
    }


def compose(collector: str, overrides: Sequence[str]) -> Request:
    typed = [_split(override) for override in overrides]
    options = groups(collector)
    for_hydra = ["hydra.searchpath=[pkg://conf]", *(_for_hydra(key, value, options) for key, value in typed)]
    try:
        with hydra.initialize_config_module(f"conf.{collector}", version_base="1.3"):
            composed = hydra.compose("config", for_hydra, return_hydra_config=True)
        choices = dict(composed.hydra.runtime.choices)
        OmegaConf.set_struct(composed, False)
        del composed["hydra"]
        values: Json = OmegaConf.to_container(composed, resolve=True, throw_on_missing=True)  # type: ignore[assignment]
    except OverrideParseException as error:
        raise InputError(
            f"cannot read {error.override.lstrip('+')}; put the value in quotes: \"key='value'\""
        ) from None
    except MissingMandatoryValue as error:
        raise InputError(f"{error.full_key} is required; add {error.full_key}=...") from None
    except (HydraException, OmegaConfBaseException) as error:
        key = getattr(error, "full_key", None) or " ".join(overrides)
        raise InputError(f"cannot apply {key}: {str(error).splitlines()[0]}; see --help") from None
    if choices.get("soil") and choices["terrain"] != "crm":
        raise InputError(f"soil={choices['soil']} has no effect on rigid ground; add terrain=crm")
    return Request(collector, construct(CollectorConfig, values, ""), choices, frozenset(key for key, _ in typed))


def _split(override: str) -> tuple[str, str]:
    key, equals, value = override.lstrip("+").partition("=")
    if not equals or not re.fullmatch(r"[\w.]+", key):
        raise InputError(f"cannot read {override}; write each setting as key=value, or see --help")
    if key.startswith("hydra."):
        raise InputError(f"{key} has no effect here; choose the dataset's folder with out=")
    return key, value


def _for_hydra(key: str, value: str, options: dict[str, list[str]]) -> str:
    """A plus sign makes no difference. Unknown keys pass here and are refused by the dataclasses, by name."""
    if key.partition(".")[0] == "terrain" and "terrain" not in options:
        raise InputError(f"{key} has no effect on this collector; leave it out")
    if key in options:
        if value not in options[key]:
            raise InputError(f"there is no {key}={value}; {suggestion(value, options[key])}")
        return f"{key}={value}"
    if _PATH_KEY.fullmatch(key) and value != "null" and not re.fullmatch(r"'.*'|\".*\"", value):
        # Hydra's grammar would refuse or misread commas, brackets, digits alone and non-ASCII letters.
        value = QuotedString(value, Quote.single).with_quotes()
    return f"++{key}={value}"
