"""Film a stored vehicle or arm episode from its rows."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import closing

import numpy as np

from collectors.errors import InputError, suggestion
from collectors.read import open_dataset
from collectors.run.components import blaming
from collectors.store.files import streamed_file
from collectors.tools import add_config_option, count, user_path, with_bar
from collectors.tools.frames import write_video
from collectors.tools.video.restaging import Restaging
from scenarios.channels.sight.onlooker import SIZE

_ENCODING = {"crf": "20", "preset": "veryfast"}
_LARGEST_PX, _MOST_FPS = 2048, 120


def _size(text: str) -> tuple[int, int]:
    sides = [int(each) for each in text.split("x")] if re.fullmatch(r"\d+x\d+", text) else [1]
    if any(each % 2 or not 16 <= each <= _LARGEST_PX for each in sides):
        raise ArgumentTypeError(f"{text} should be two even numbers from 16 to {_LARGEST_PX}, as in 1280x720")
    return sides[0], sides[1]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", type=user_path, help="a dataset or a release")
    parser.add_argument("episode", help="its id, or its number from 0")
    parser.add_argument("--out", type=user_path, required=True, help="a new .mp4 file")
    parser.add_argument("--size", type=_size, default=SIZE, help="in pixels (default {}x{})".format(*SIZE))
    parser.add_argument("--fps", type=count, default=25, help="frames a second (default 25)")
    add_config_option(parser)


def run(arguments: Namespace) -> int:
    dataset, out, name = open_dataset(arguments.dataset, arguments.config), arguments.out, arguments.episode
    if name not in dataset and not (name.isdecimal() and int(name) < len(dataset)):
        hint = suggestion(name, dataset.ids[:5]) if dataset.ids else "collect it first"
        raise InputError(f"{arguments.dataset} has no finished episode {name}; {hint}")
    if out.suffix.lower() != ".mp4" or out.exists():
        raise InputError(f"--out {out} should be a new file that ends in .mp4; choose another name")
    if arguments.fps > _MOST_FPS:
        raise InputError(f"--fps {arguments.fps} is too many; use {_MOST_FPS} or fewer")
    episode = dataset[name if name in dataset else int(name)]
    if not episode.rows:
        raise InputError(f"{episode.id} has no rows; choose another episode")
    with blaming(episode.id, joiner=": "), closing(Restaging(dataset, episode)) as staged:
        times_s = np.arange(staged.times_s[0], staged.times_s[-1] + 1e-9, 1 / arguments.fps)
        pictures = (staged.picture(each, arguments.size) for each in with_bar(times_s, "Filming", "frame"))
        with streamed_file(out) as draft, draft.open("wb") as file:
            write_video(file, pictures, arguments.fps, _ENCODING)
    print(f"{len(times_s):,} frames of {episode.id} are in {out.resolve()}")
    return 0
