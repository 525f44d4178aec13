"""Run a collector by its name. Those of `--config-dir` have no module of their own."""

from argparse import REMAINDER, ArgumentParser, Namespace

from collectors.run.cli import main


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("collector")
    parser.add_argument("arguments", nargs=REMAINDER, help="as for python -m collectors.hmmwv")


def run(arguments: Namespace) -> int:
    main(arguments.collector, arguments.arguments, f"python -m collectors run {arguments.collector}")
    return 0
