"""Set two datasets or releases side by side, on one page."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from collectors.comparing import compare
from collectors.read import is_bare_file, open_dataset
from collectors.store.release_folder import is_release
from collectors.store.spec import SPLITS
from collectors.store.urls import place_of
from collectors.tools import add_config_option, add_json_option, count, user_path
from collectors.tools.reading import add_step_option, check_output, column_names


def add_arguments(parser: ArgumentParser) -> None:
    for side in "ab":
        parser.add_argument(side, type=place_of, help="a dataset, a release or a Parquet file; the last two by URL too")
    parser.add_argument("--out", type=user_path, help="the page to write (default: compare.html, but none with --json)")
    parser.add_argument("--columns", type=column_names, metavar="A,B,...", help="default: all numbers that both have")
    parser.add_argument("--episodes", type=count, default=200, help="how many of each side to read (default: 200)")
    parser.add_argument(
        "--shared-rows", action="store_true", help="of paired episodes, only the moments that both have"
    )
    parser.add_argument("--unpaired", action="store_true", help="sample each side whole, even where ids pair up")
    parser.add_argument("--split", choices=SPLITS, help="default: both")
    add_config_option(parser)
    parser.add_argument("--config-b", help="that of B, where it is another")
    add_step_option(parser)
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    out = arguments.out or (None if arguments.json else Path("compare.html"))
    if out:
        check_output("--out", out, ".html", ".htm")
    sides = []
    for place, config in ((arguments.a, arguments.config), (arguments.b, arguments.config_b or arguments.config)):
        own = config if config and not is_bare_file(place) and is_release(place) else None
        sides.append(open_dataset(place, own, record_step_s=arguments.record_step_s).filter(split=arguments.split))
    comparison = compare(
        *sides,
        columns=arguments.columns,
        episodes=arguments.episodes,
        shared_rows=arguments.shared_rows,
        unpaired=arguments.unpaired,
    )
    if out:
        comparison.save_page(out)
    print(
        json.dumps(comparison.as_json()) if arguments.json or not out else f"{comparison}\nThe page is {out.resolve()}"
    )
    return 0
