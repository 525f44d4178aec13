"""Options of the tools that only read rows, and so also take a URL or a bare Parquet file."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from collectors.errors import InputError
from collectors.read import KINDS, open_dataset
from collectors.read.dataset import Dataset
from collectors.store.urls import Place


def column_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def add_reading_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--hold-out", type=_drawn_range, metavar="KEY=LOW:HIGH", help="make val of the episodes that drew such a value"
    )
    parser.add_argument("--kind", choices=KINDS, help="the scene of a bare Parquet file (default: a wheeled vehicle)")
    add_step_option(parser)


def add_step_option(parser: ArgumentParser) -> None:
    parser.add_argument("--record-step-s", type=float, help="the time between the rows of a file that has no time_s")


def opened(place: Place, config: str | None, arguments: Namespace) -> Dataset:
    dataset = open_dataset(place, config, record_step_s=arguments.record_step_s, kind=arguments.kind)
    return dataset.hold_out(*arguments.hold_out) if arguments.hold_out else dataset


def check_output(option: str, path: Path, *suffixes: str) -> None:
    """So that a slip of the hand overwrites no data."""
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise InputError(f"{option} {path} should name a file that ends in {' or '.join(suffixes)}")


def _drawn_range(text: str) -> tuple[str, float, float]:
    key, _, bounds = text.partition("=")
    try:
        low, high = map(float, bounds.split(":"))
    except ValueError:
        raise ArgumentTypeError(f"{text} should be a key and a range, such as terrain.friction=0.3:0.5") from None
    return key, low, high
