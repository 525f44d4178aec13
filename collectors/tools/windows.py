"""Export the clips of the VLM-AUC protocol, labelled from the simulated contacts."""

import csv
import random
from argparse import ArgumentParser, Namespace
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from collectors.errors import InputError
from collectors.read.frames import decoded
from collectors.store.files import publish_file, staging_folder, visible_names
from collectors.tools import add_config_option, add_incomplete_option, count, user_path, with_bar
from collectors.tools.frames import CLIP_FRAMES, CLIP_SPAN, CLIP_STRIDE, episodes_by_scene, robot_peaks_n
from collectors.tools.scores import LABELS
from collectors.tools.tokenizer import TOKENS, Decoder, Encoder, are_tokens

_LEAST_GAP_FRAMES = 50
_LAST_CONTEXT_FRAME = (CLIP_FRAMES // 2 - 1) * CLIP_STRIDE


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("datasets", type=user_path, nargs="+", help="tabletop datasets or releases")
    parser.add_argument("--out", type=user_path, required=True, help="a new folder")
    parser.add_argument("--count", type=count, default=72, help="the most for each scene (default 72)")
    parser.add_argument("--split", choices=["val", "train", "all"], default="val")
    parser.add_argument(
        "--predicted", type=user_path, help="a folder with a model's future for each window, as NAME.npy"
    )
    parser.add_argument("--decoder", type=user_path, help="the tokeniser's decoder.jit, for predicted tokens")
    parser.add_argument("--encoder", type=user_path, help="with its encoder.jit, true frames pass through tokens too")
    parser.add_argument("--device", help="as PyTorch names it (default: cuda where there is one)")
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

    rows, strips = [], _Strips(arguments)
    with staging_folder(arguments.out) as staging:
        for (scene, episode), windows in groupby(with_bar(chosen, "Exporting", "window"), lambda each: each[:2]):
            pictures, peaks_n = episode.table(["ego"])["ego"], robot_peaks_n(episode)
            for *_, start in windows:
                name, frames = f"{episode.id}_{start:05d}", range(start, start + CLIP_SPAN, CLIP_STRIDE)
                shown = strips.frames(name, np.stack([decoded(pictures[frame]) for frame in frames]))
                Image.fromarray(np.hstack(list(shown))).save(staging / f"{name}.png")
                peak_n = peaks_n[start + _LAST_CONTEXT_FRAME + 1 : start + CLIP_SPAN].max()
                rows.append((name, scene, episode.id, start, int(peak_n > 0), f"{peak_n:.4g}"))
        with (staging / LABELS).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("window", "scene", "episode_id", "start", "collision", "peak_force_n"), *rows])
        for name in (*(f"{row[0]}.png" for row in rows), LABELS):
            publish_file(staging / name, arguments.out / name)
    print(f"{len(rows):,} windows, {sum(row[4] for row in rows):,} with a collision, are in {arguments.out.resolve()}")
    return 0


class _Strips:
    """A clip's frames as the judge is to see them. As in the protocol, true ones may pass through the tokeniser."""

    def __init__(self, arguments: Namespace) -> None:
        if arguments.encoder and not arguments.decoder:
            raise InputError("--encoder passes true frames through tokens and back; add --decoder")
        self._predicted = arguments.predicted
        self._encoder = arguments.encoder and Encoder(arguments.encoder, arguments.device)
        self._decoder = arguments.decoder and Decoder(arguments.decoder, arguments.device)

    def frames(self, name: str, true: NDArray[np.uint8]) -> NDArray[np.uint8]:
        predicted = self._read(self._predicted / f"{name}.npy", true.shape[1:]) if self._predicted else true[:0]
        kept = true[: len(true) - len(predicted)]
        return np.concatenate([self._decoder(self._encoder(kept)) if self._encoder else kept, predicted])

    def _read(self, path: Path, shape: tuple[int, ...]) -> NDArray[np.uint8]:
        """The future half."""
        try:
            values = np.load(path)
        except (OSError, ValueError, EOFError):
            raise InputError(f"{path} is missing or no .npy file; save one for each window in {LABELS}") from None
        future = values[-CLIP_FRAMES // 2 :] if values.shape[:1] in ((CLIP_FRAMES,), (CLIP_FRAMES // 2,)) else None
        if future is not None and are_tokens(future):
            if not self._decoder:
                raise InputError(f"{path} holds tokens; add --decoder")
            future = self._decoder(future)
        if future is None or future.shape[1:] != shape or future.dtype != np.uint8:
            raise InputError(
                f"{path} holds {values.dtype} of shape {values.shape}; save 8 or 16 frames, as uint8 of shape "
                f"{shape} or as 32 x 32 tokens below {TOKENS}"
            )
        return future
