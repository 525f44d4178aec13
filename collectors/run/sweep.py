"""Hydra's --multirun: one collection for each combination of the swept values."""

import re
from collections.abc import Sequence
from itertools import islice, product
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob
from hydra.errors import HydraException

from collectors.errors import InputError
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.run.config_files import NO_PRIMARY, Primary, groups
from collectors.run.overrides import split

_MOST_JOBS = 1000


def sweep(
    collector: str, overrides: Sequence[str], config_dir: Path | None, primary: Primary = NO_PRIMARY
) -> list[tuple[str, Collection]]:
    """Each job's swept values, and its collection. Jobs that would share a folder get one each inside it."""
    options = groups(collector, config_dir, primary.folder)
    axes = [_values(override, options) for override in overrides]
    jobs = list(islice(product(*axes), _MOST_JOBS + 1))
    if not 0 < len(jobs) <= _MOST_JOBS:
        raise InputError(f"--multirun takes 1 to {_MOST_JOBS:,} jobs; change the swept values")
    labels = [",".join(each for each, axis in zip(job, axes, strict=True) if len(axis) > 1) for job in jobs]
    collections = [Collection(compose(collector, job, config_dir, primary)) for job in jobs]
    if len({collection.out.resolve() for collection in collections}) < len(jobs):
        for label, collection in zip(labels, collections, strict=True):
            collection.out /= re.sub(r"[^\w.,=-]+", "_", label)
    if len({collection.out.resolve() for collection in collections}) < len(jobs):
        raise InputError("--multirun has the same job twice; give each swept value once")
    if collections[0].config.plan_file and len({each.config.plan_file for each in collections}) < len(jobs):
        raise InputError("the jobs would overwrite each other's plan_file; name it like 'plan_${seed}.jsonl'")
    return list(zip(labels, collections, strict=True))


def _values(override: str, options: dict[str, list[str]]) -> list[str]:
    key, value = split(override)
    if override.startswith("~"):
        return [override]
    try:
        parsed = OverridesParser.create().parse_override(f"{key}={value}")
    except HydraException:  # a path, or something that `compose` will explain
        return [override]
    if not parsed.is_sweep_override():
        return [override]
    if isinstance(pattern := parsed.value(), Glob):
        return [f"{key}={name}" for name in pattern.filter(options.get(key, []))]
    if not parsed.is_discrete_sweep():
        raise InputError(f"{override} needs one of Hydra's sweeper plugins; list the values, or use range()")
    return [f"{key}={each}" for each in islice(parsed.sweep_string_iterator(), _MOST_JOBS + 1)]
