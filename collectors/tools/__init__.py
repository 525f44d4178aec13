"""The dataset tools. Each has `add_arguments(parser)`, and `run(arguments)`, which returns the exit status."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable
from pathlib import Path

from tqdm import tqdm

from collectors.errors import InputError
from collectors.store.urls import Place, place_of


def user_path(text: str) -> Path:
    if isinstance(place := place_of(text), Path):
        return place
    raise ArgumentTypeError(f"{place} is a URL, where this takes a path; download it, or choose a folder")


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text} should be a whole number, 1 or more")
    return int(text)


def add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_config_option(parser: ArgumentParser) -> None:
    parser.add_argument("--config", help="which config of a release that holds several, such as hmmwv_flat")


def add_incomplete_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--allow-incomplete", action="store_true", help="take the finished episodes of an unfinished run"
    )


def require_complete(path: Place, complete: bool, allowed: bool) -> None:
    if not (complete or allowed):
        raise InputError(f"{path} is incomplete (see status); finish collecting it, or add --allow-incomplete")


def require_unique(episode_ids: Iterable[tuple[Place, Iterable[str]]]) -> None:
    homes: dict[str, Place] = {}
    for path, ids in episode_ids:
        for episode_id in ids:
            if episode_id in homes:
                raise InputError(
                    f"the episode id {episode_id} is in both {homes[episode_id]} and {path}; "
                    "merge only datasets of different seeds, or of different tag= words"
                )
            homes[episode_id] = path


def with_bar[T](items: Iterable[T], doing: str, unit: str = "episode") -> Iterable[T]:
    """A progress bar on a terminal, once the work has taken a second."""
    return tqdm(items, doing, unit=unit, delay=1, leave=False, disable=None)
