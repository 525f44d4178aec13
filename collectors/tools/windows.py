"""Export the clips of the VLM-AUC protocol, labelled from the simulated contacts."""

import csv
import random
from argparse import ArgumentParser, Namespace
from itertools import groupby

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray
from PIL import Image

from collectors.errors import InputError
from collectors.read.dataset import StoredEpisode
from collectors.store.files import publish_file, staging_folder, visible_names
from collectors.tools import add_config_option, add_incomplete_option, count, user_path, with_bar
from collectors.tools.frames import CLIP_FRAMES, CLIP_SPAN, CLIP_STRIDE, decoded, episodes_by_scene
from scenarios.tabletop.shapes import FIRST_OBJECT, GRIPPER

LABELS = "labels.csv"
_LEAST_GAP_FRAMES = 50
_LAST_CONTEXT_FRAME = (CLIP_FRAMES // 2 - 1) * CLIP_STRIDE


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("datasets", type=user_path, nargs="+", help="tabletop datasets or releases")
    parser.add_argument("--out", type=user_path, required=True, help="a new folder")
    parser.add_argument("--count", type=count, default=72, help="the most for each scene (default 72)")
    parser.add_argument("--split", choices=["val", "train", "all"], default="val")
    add_config_option(parser)
    add_incomplete_option(parser)


def run(arguments: Namespace) -> int:
    chosen = []
    for scene, episodes in episodes_by_scene(arguments.datasets, arguments.config, arguments.allow_incomplete).items():
        possible = [
            (scene, episode, start)
            for episode in episodes
            if arguments.split in ("all", episode.split)
            for start in range(0, episode.rows - CLIP_SPAN + 1, _LEAST_GAP_FRAMES)
        ]
        numbers = random.Random(0).sample(range(len(possible)), min(len(possible), arguments.count))
        chosen += [possible[number] for number in sorted(numbers)]
    if not chosen:
        raise InputError(
            f"--split {arguments.split} has no episode of {CLIP_SPAN} frames; collect more, or try --split all"
        )
    if visible_names(arguments.out):
        raise InputError(f"{arguments.out} is not empty; choose a new folder for --out")

    rows = []
    with staging_folder(arguments.out) as staging:
        for (scene, episode), windows in groupby(with_bar(chosen, "Exporting", "window"), lambda each: each[:2]):
            pictures, peaks_n = episode.table(["ego"])["ego"], _gripper_peaks_n(episode)
            for *_, start in windows:
                name, frames = f"{episode.id}_{start:05d}", range(start, start + CLIP_SPAN, CLIP_STRIDE)
                Image.fromarray(np.hstack([decoded(pictures[frame]) for frame in frames])).save(staging / f"{name}.png")
                peak_n = peaks_n[start + _LAST_CONTEXT_FRAME + 1 : start + CLIP_SPAN].max()
                rows.append((name, scene, episode.id, start, int(peak_n > 0), f"{peak_n:.4g}"))
        with (staging / LABELS).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("window", "scene", "episode_id", "start", "collision", "peak_force_n"), *rows])
        for name in (*(f"{row[0]}.png" for row in rows), LABELS):
            publish_file(staging / name, arguments.out / name)
    print(f"{len(rows):,} windows, {sum(row[4] for row in rows):,} with a collision, are in {arguments.out.resolve()}")
    return 0


def _gripper_peaks_n(episode: StoredEpisode) -> NDArray[np.float64]:
    """For each frame, the largest force between the gripper and an object since the frame before."""
    lists = episode.table(["pairs"])["pairs"].combine_chunks()
    a, b, now_n, peak_n = (
        lists.flatten().field(name).to_numpy() for name in ("body_a", "body_b", "normal_force_n", "peak_force_n")
    )
    peaks_n, own = np.zeros(episode.rows), (a == GRIPPER) & (b >= FIRST_OBJECT)
    np.maximum.at(peaks_n, pc.list_parent_indices(lists).to_numpy()[own], np.maximum(now_n, peak_n)[own])
    return peaks_n
