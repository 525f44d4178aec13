"""What the tools for pictures share."""

import logging
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import IO

import av
import numpy as np
from numpy.typing import NDArray

from collectors.errors import InputError
from collectors.read import open_dataset
from collectors.read.dataset import Dataset
from collectors.read.episode import StoredEpisode
from collectors.store.release_folder import ReleaseFolder, is_release
from collectors.tools import require_complete, require_unique
from scenarios.channels.sight.scan import LIDAR_COLUMNS
from scenarios.tabletop.audit import touches_in
from scenarios.tabletop.filming.cameras import STREAMS
from scenarios.tabletop.objects.shapes import FIRST_OBJECT

# ChronoDreamer's clips
CLIP_FRAMES, CLIP_STRIDE = 16, 15
CLIP_SPAN = (CLIP_FRAMES - 1) * CLIP_STRIDE + 1


def has_pictures(dataset: Dataset) -> bool:
    return dataset.kind == "tabletop" and set(STREAMS) <= set(dataset.columns)


def picture_columns(dataset: Dataset) -> list[str]:
    views = [*STREAMS, *(dataset[0].metadata.get("cameras") or ())] if len(dataset) else []
    own = {f"{view}{ending}" for view in views for ending in ("", "_depth", "_segmentation", "_flow")}
    return [name for name in dataset.columns if name in own or name in LIDAR_COLUMNS]


def robot_peaks_n(episode: StoredEpisode) -> NDArray[np.float64]:
    """For each frame and object, the largest force between it and the hand or the forearm since the frame before."""
    touches = touches_in(episode.table(["pairs"]), "normal_force_n", "peak_force_n")
    peaks_n = np.zeros((episode.rows, len(episode.metadata["bodies"]) - FIRST_OBJECT))
    places = touches["frame"], touches["body_b"] - FIRST_OBJECT
    np.maximum.at(peaks_n, places, np.maximum(touches["normal_force_n"], touches["peak_force_n"]))
    return peaks_n


def write_video(file: IO[bytes], pictures: Iterable[NDArray[np.uint8]], fps: float, options: dict[str, str]) -> None:
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream(
            "libx264", Fraction(fps).limit_denominator(1000), options={"threads": "1", **options}
        )
        for number, picture in enumerate(pictures):
            if not number:
                stream.height, stream.width, stream.pix_fmt = *picture.shape[:2], "yuv420p"
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())


def datasets_in(path: Path, config: str | None) -> list[Dataset]:
    """Without `config`, a release gives all its configs."""
    configs = list(ReleaseFolder.open(path).configs) if is_release(path) and not config else [config]
    return [open_dataset(path, name) for name in configs]


def sound_episodes(dataset: Dataset) -> Iterator[StoredEpisode]:
    for episode in dataset:
        if episode.rows and not episode.broke_down:
            yield episode
        else:
            logging.getLogger(__name__).warning("leaving out %s, which ended as %s", episode.id, episode.end_reason)


def episodes_by_scene(
    paths: Iterable[Path], config: str | None, allow_incomplete: bool
) -> dict[str, list[StoredEpisode]]:
    """Those of the tabletop that ran their course."""
    datasets = []
    for path in paths:
        filmed = list(filter(has_pictures, datasets_in(path, config)))
        if not filmed:
            raise InputError(f"{path} has no pictures; give a dataset of python -m collectors.tabletop, with cameras")
        require_complete(path, all(dataset.complete for dataset in filmed), allow_incomplete)
        datasets += filmed
    require_unique((dataset.path, dataset.ids) for dataset in datasets)
    scenes: dict[str, list[StoredEpisode]] = {}
    for episode in (episode for dataset in datasets for episode in sound_episodes(dataset)):
        scenes.setdefault(episode.metadata["scene"], []).append(episode)
    if not scenes:
        raise InputError("there is no finished episode yet; run the collector first")
    return scenes
