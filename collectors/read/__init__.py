"""Read datasets and releases through one interface."""

import os
from pathlib import Path

from collectors.errors import InputError
from collectors.read.dataset import Dataset
from collectors.read.sources import folder_dataset, release_dataset
from collectors.store.folder import DatasetFolder
from collectors.store.release_folder import ReleaseFolder, is_release


def open_dataset(path: str | os.PathLike[str], config: str | None = None) -> Dataset:
    """The finished episodes of a collector's folder, or one config of a release (the published NeDM release too).

    `config` is needed only for a release that holds several. Raises ValueError if `path` is neither.
    """
    folder = Path(path).expanduser().absolute()
    if is_release(folder):
        release = ReleaseFolder.open(folder)
        return release_dataset(release, release.choose(config))
    dataset = folder_dataset(DatasetFolder.open(folder))
    if config not in (None, dataset.config):
        raise InputError(f"{path} holds {dataset.config}, not {config}; leave the config out")
    return dataset
