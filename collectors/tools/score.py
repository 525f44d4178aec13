"""Measure a file of predictions against a dataset."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from collectors.scoring import score
from collectors.scoring.plot import SUFFIXES
from collectors.store.spec import SPLITS
from collectors.store.urls import place_of
from collectors.tools import add_config_option, add_json_option, user_path
from collectors.tools.reading import add_reading_options, check_output, opened


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", type=place_of, help="a dataset, a release or a Parquet file")
    parser.add_argument(
        "predictions", type=user_path, help="Parquet or CSV: episode_id with risk, or with start, step and columns"
    )
    parser.add_argument("--split", choices=[*SPLITS, "all"], default="val")
    parser.add_argument("--horizons-s", type=_seconds, metavar="A,B,...", help="default for a vehicle: 1,2,5")
    parser.add_argument("--skip-broken", action="store_true", help="leave out the episodes that broke down")
    parser.add_argument("--plot", type=user_path, help="default: PREDICTIONS_score.png, beside them")
    add_config_option(parser)
    add_reading_options(parser)
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    plot = arguments.plot or arguments.predictions.parent / f"{arguments.predictions.stem}_score.png"
    check_output("--plot", plot, *SUFFIXES)
    dataset = opened(arguments.dataset, arguments.config, arguments)
    options = {"split": arguments.split, "horizons_s": arguments.horizons_s, "skip_broken": arguments.skip_broken}
    scores = score(dataset, arguments.predictions, **options)
    scores.plot(plot)
    print(json.dumps(scores.as_json()) if arguments.json else f"{scores}\nThe plot is in {plot.resolve()}")
    return 0


def _seconds(text: str) -> list[float]:
    try:
        return [float(each) for each in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"{text} should be seconds between commas, such as 1,2.5") from None
