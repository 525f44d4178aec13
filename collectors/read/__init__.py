"""Read datasets, releases and bare Parquet files through one interface."""

import dataclasses
import math
import os
from pathlib import Path

from collectors.errors import InputError, suggestion
from collectors.read.bare_file import file_dataset
from collectors.read.dataset import Dataset
from collectors.read.sources import folder_dataset, release_dataset
from collectors.store.folder import DatasetFolder
from collectors.store.release_folder import Release, is_release
from collectors.store.urls import Place, Url, place_of

KINDS = "hmmwv", "wheeled", "m113", "arm", "tabletop"


def open_dataset(
    path: str | os.PathLike[str] | Url,
    config: str | None = None,
    *,
    record_step_s: float | None = None,
    kind: str | None = None,
) -> Dataset:
    """The finished episodes of a collector's folder, one config of a release, or a Parquet file of episodes.

    The last two may be URLs. `config` is needed only for a release that holds several, and `record_step_s` for a file
    without `time_s`. `kind` says which scene a file is of. Raises ValueError if `path` is none of these.
    """
    place = path if isinstance(path, Url) else place_of(os.fspath(path))
    if kind not in (None, *KINDS):
        raise InputError(f"there is no kind {kind}; {suggestion(str(kind), KINDS)}")
    dataset = _opened(place.absolute() if isinstance(place, Path) else place, config, kind)
    if kind not in (None, dataset.kind):
        raise InputError(f"{path} is of the kind {dataset.kind}, not {kind}; leave the kind out")
    if config not in (None, dataset.config):
        raise InputError(f"{path} holds {dataset.config}, not {config}; leave the config out")
    if record_step_s is None or dataset.record_step_s or "time_s" in dataset.columns:
        return dataset
    if not 0 < record_step_s < math.inf:
        raise InputError(f"record_step_s={record_step_s} should be the seconds from row to row, such as 0.01")
    return dataclasses.replace(dataset, record_step_s=record_step_s)


def is_bare_file(place: Place) -> bool:
    return place.name.lower().endswith(".parquet") if isinstance(place, Url) else place.is_file()


def _opened(place: Place, config: str | None, kind: str | None) -> Dataset:
    if is_bare_file(place):
        return file_dataset(place, kind)
    if isinstance(place, Path) and not is_release(place):
        return folder_dataset(DatasetFolder.open(place))
    release = Release.open(place)
    return release_dataset(release, release.choose(config))
