"""Encode tabletop frames with a Cosmos DI8x8 encoder, into the files that ChronoDreamer's loader reads."""

import logging
import shutil
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from collect_base.types import Json
from collectors.errors import InputError
from collectors.read.episode import StoredEpisode
from collectors.read.frames import decoded
from collectors.store.files import file_sha256, json_bytes, staging_folder, visible_names
from collectors.tools import add_config_option, add_incomplete_option, count, user_path, with_bar
from collectors.tools.frames import CLIP_SPAN, episodes_by_scene
from collectors.tools.tokenizer import SIDE_TOKENS, Encoder
from drivers.joystick import FRAME_S

_TOKENISED = {"video.bin": "ego", "contact_splat.bin": "contact_splat"}
_NUMBERS = {"actions.bin": [f"action_{k}" for k in range(3)], "joint_angles.bin": [f"q_{k}" for k in range(4)]}
_FILES = {*_TOKENISED, *_NUMBERS, "segment_ids.bin", "metadata.json"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("datasets", type=user_path, nargs="+", help="tabletop datasets or releases")
    parser.add_argument("--encoder", type=user_path, required=True, help="encoder.jit of Cosmos-0.1-Tokenizer-DI8x8")
    parser.add_argument("--out", type=user_path, required=True, help="the folder that gets the *_tokenized folders")
    parser.add_argument("--name", help="the tokeniser's, for the metadata (default: the encoder's folder and file)")
    parser.add_argument("--combined", action="store_true", help="merge the scenes")
    parser.add_argument("--episodes", type=count, help="only the first N training episodes of each scene")
    parser.add_argument("--device", help="as PyTorch names it (default: cuda where there is one)")
    parser.add_argument("--batch", type=count, default=8)
    add_config_option(parser)
    add_incomplete_option(parser)


def run(arguments: Namespace) -> int:
    groups: dict[str, dict[str, list[StoredEpisode]]] = {}
    for scene, episodes in episodes_by_scene(arguments.datasets, arguments.config, arguments.allow_incomplete).items():
        if (episodes[0].metadata["spec"]["scene"]).get("gripper"):
            raise InputError(f"{scene} has a gripper, and ChronoDreamer's files hold three actions; collect without it")
        group = groups.setdefault("combined" if arguments.combined else scene, {"train": [], "val": []})
        group["train"] += [each for each in episodes if each.split == "train"][: arguments.episodes]
        group["val"] += [each for each in episodes if each.split == "val"]
    folders = {
        f"{name}_{len(episodes) if split == 'train' else 'eval'}_tokenized": episodes
        for name, group in groups.items()
        for split, episodes in group.items()
        if episodes
    }
    visible_names(arguments.out)
    for name in folders:
        if visible_names(arguments.out / name) - _FILES:
            raise InputError(f"{arguments.out / name} holds files that are not tokens; choose another --out")
    encoder = Encoder(arguments.encoder, arguments.device, arguments.batch)
    described = {
        "tokenizer": arguments.name or "/".join(arguments.encoder.absolute().parts[-2:]),
        "encoder_sha256": file_sha256(arguments.encoder),
        "encoder_device": encoder.device,
    }
    if short := sum(episode.rows < CLIP_SPAN for episodes in folders.values() for episode in episodes):
        logging.getLogger(__name__).warning(
            "%d episodes are shorter than a training clip of %d frames", short, CLIP_SPAN
        )

    with staging_folder(arguments.out) as staging:
        for name, episodes in folders.items():
            _write(staging / name, episodes, encoder, described)
        for name, episodes in folders.items():
            shutil.rmtree(arguments.out / name, ignore_errors=True)
            (staging / name).rename(arguments.out / name)
            print(f"{sum(episode.rows for episode in episodes):,} frames are in {(arguments.out / name).resolve()}")
    return 0


def _write(folder: Path, episodes: list[StoredEpisode], encoder: Encoder, described: Json) -> None:
    folder.mkdir()
    clips: list[Json] = []
    frames = 0
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / name).open("wb")) for name in _FILES}
        for segment, episode in enumerate(with_bar(episodes, folder.name)):
            for name, column in _TOKENISED.items():
                files[name].write(encoder(map(decoded, episode.table([column])[column])).astype("<u4").tobytes())
            for name, columns in _NUMBERS.items():
                files[name].write(episode.numpy(columns).astype("<f2").tobytes())
            files["segment_ids.bin"].write(np.full(episode.rows, segment, "<i4").tobytes())
            clips.append({"name": episode.id, "start": frames, "frames": episode.rows, "segment_id": segment})
            frames += episode.rows
        metadata = {
            "num_images": frames,
            "total_frames": frames,
            "s": SIDE_TOKENS,
            "latent_shape": [SIDE_TOKENS] * 2,
            # More than there are tokens: the model factors it, and uses it as its mask.
            "vocab_size": 65_536,
            "hz": round(1 / FRAME_S),
            "dtype": "uint32",
            "token_dtype": "uint32",
            "token_dim": 6,
        }
        files["metadata.json"].write(json_bytes(metadata | described | {"clips": clips}))
