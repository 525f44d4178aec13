"""What the tools for tabletop data share."""

import io
import logging
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from PIL import Image

from collectors.errors import InputError
from collectors.read import open_dataset
from collectors.read.dataset import Dataset, StoredEpisode
from collectors.store.release_folder import ReleaseFolder, is_release
from collectors.tools import require_complete, require_unique
from scenarios.health.endings import TIME_LIMIT
from scenarios.tabletop.cameras import STREAMS

# ChronoDreamer's clips
CLIP_FRAMES, CLIP_STRIDE = 16, 15
CLIP_SPAN = (CLIP_FRAMES - 1) * CLIP_STRIDE + 1


def has_pictures(dataset: Dataset) -> bool:
    return dataset.kind == "tabletop" and set(STREAMS) <= set(dataset.columns)


def decoded(cell: pa.StructScalar) -> NDArray[np.uint8]:
    return np.asarray(Image.open(io.BytesIO(cell["bytes"].as_py())))


def episodes_by_scene(
    paths: Iterable[Path], config: str | None, allow_incomplete: bool
) -> dict[str, list[StoredEpisode]]:
    """Those that ran their course. Without `config`, a release gives all its configs that have pictures."""
    datasets = []
    for path in paths:
        configs = list(ReleaseFolder.open(path).configs) if is_release(path) and not config else [config]
        filmed = [dataset for name in configs if has_pictures(dataset := open_dataset(path, name))]
        if not filmed:
            raise InputError(f"{path} has no pictures; give a dataset of python -m collectors.tabletop, with cameras")
        require_complete(path, all(dataset.complete for dataset in filmed), allow_incomplete)
        datasets += filmed
    require_unique((dataset.path, dataset.ids) for dataset in datasets)
    scenes: dict[str, list[StoredEpisode]] = {}
    for episode in (episode for dataset in datasets for episode in dataset):
        metadata = episode.metadata
        if metadata["end_reason"] == TIME_LIMIT:
            scenes.setdefault(metadata["scene"], []).append(episode)
        else:
            logging.getLogger(__name__).warning("leaving out %s, which ended as %s", episode.id, metadata["end_reason"])
    if not scenes:
        raise InputError("there is no finished episode yet; run the collector first")
    return scenes
