"""Overrides as people type them, and as Hydra takes them."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import yaml
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, OverrideParseException
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from collectors.errors import InputError, suggestion

# In Hydra's words: an option of the terrain group, as the ground under soil
UNDER = "terrain@terrain.under"
# Those whose values are text, whatever they look like
_TEXT_KEY = re.compile(r"out|tag|.*_file|.*[._]path|drive\.(time|steering|throttle|braking|pedal)")
# `seq -w` pads with zeros.
_WHOLE = re.compile("-?[0-9]{1,30}")
_PLAIN = re.compile(r"true|false|null|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def split(override: str) -> tuple[str, str]:
    key, equals, value = override.lstrip("+~").partition("=")
    refuse_hydras_own(key)
    if "@" in key:
        raise InputError(f"{key}: a group cannot be moved to another package; write {key.partition('@')[0]}={value}")
    if not (equals or override.startswith("~")) or not re.fullmatch(r"[\w.]+", key):
        raise InputError(f"cannot read {override}; write each setting as key=value, or see --help")
    return key, value


def refuse_hydras_own(key: str) -> None:
    if re.match(r"hydra[./](launcher|sweeper)", key):
        raise InputError(f"{key} is not used here; use python -m collectors submit on a cluster, or jobs= for workers")
    if re.match(r"hydra[./]", key):
        raise InputError(f"{key} has no effect here; choose the dataset's folder with out=")


def for_hydra(override: str, options: dict[str, list[str]], in_defaults: Collection[str]) -> str:
    """A plus sign makes no difference. Unknown keys pass here and are refused by the dataclasses, by name."""
    key, value = split(override)
    if key.partition(".")[0] == "terrain" and "terrain" not in options:
        raise InputError(f"{key} has no effect on this collector; leave it out")
    if key.startswith("under.") and "under" in options:
        raise InputError(f"{key} belongs to the terrain; write terrain.{key}")
    if override.startswith("~"):
        return override
    if key in options:
        for name in presets_in(value) if key == "randomize" else [value]:
            if name not in options[key]:
                together = f", or combine them as [{value}]" * (key == "randomize")
                remedy = f"add --multirun to sweep it{together}" if "," in name else suggestion(name, options[key])
                raise InputError(f"there is no {key}={name}; {remedy}")
        return f"{'+' * (key not in in_defaults)}{UNDER if key == 'under' else key}={value}"
    if key == "experiment":
        raise InputError(f"there is no experiment={value}; add --config-dir, with the folder that has experiment/")
    if _TEXT_KEY.fullmatch(key):
        # Hydra's grammar would refuse or misread commas, brackets, digits alone and non-ASCII letters.
        as_typed = value == "null" or re.fullmatch(r"'.*'|\".*\"", value)
        return f"++{key}={value if as_typed else quoted(value)}"
    return f"++{key}={int(value) if _WHOLE.fullmatch(value) else value}"


def presets_in(value: str) -> list[str]:
    """One, or several as [mild,looks]."""
    return [name.strip() for name in value[1:-1].split(",")] if re.fullmatch(r"\[.*\]", value) else [value]


def from_environment(key: str, text: str) -> Any:
    """A variable's value, as if it had been typed."""
    if _TEXT_KEY.fullmatch(key):
        return text
    if _WHOLE.fullmatch(text):
        return int(text)
    return json.loads(text) if _PLAIN.fullmatch(text) else text


def as_override(key: str, value: Any) -> str:
    """It gives the key this very value."""

    def literal(part: Any) -> str:
        if isinstance(part, dict):
            return "{" + ",".join(f"{name}:{literal(each)}" for name, each in part.items()) + "}"
        if isinstance(part, list):
            return f"[{','.join(map(literal, part))}]"
        return quoted(part.replace("${", "\\${")) if isinstance(part, str) else json.dumps(part)

    is_plain = _TEXT_KEY.fullmatch(key) and re.fullmatch(r"[\w./-]+", str(value)) and value not in (None, "null")
    return f"{key}={value if is_plain else literal(value)}"


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


@contextmanager
def explained(overrides: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except OverrideParseException as error:
        raise InputError(
            f"cannot read {error.override.lstrip('+')}; put the value in quotes: \"key='value'\""
        ) from None
    except RecursionError:
        raise InputError("a key's value is nested too deeply; flatten it") from None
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
