"""The command line that every collector shares."""

import argparse
import gc
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from collectors.errors import InputError, Parser, command_line

if TYPE_CHECKING:
    from collectors.run.collection import Collection
    from collectors.run.config_files import Primary

_LEFT_OUT = "--info", "-i", "--hydra-help", "--shell-completion", "-sc", "--experimental-rerun", "--version"


def main(collector: str, arguments: list[str] | None = None, program: str | None = None) -> None:
    gc.set_threshold(50_000)  # as in the workers, for a quicker start
    arguments = sys.argv[1:] if arguments is None else arguments
    program = program or f"python -m collectors.{collector}"
    command = f"{program} {shlex.join(arguments)}".strip()
    with command_line(after_stop=f"Finished episodes are kept. To resume, run the same command: {command}"):
        # Imported here, so that Ctrl-C during the imports is handled too.
        from collectors.run.collection import Collection
        from collectors.run.config import compose
        from collectors.run.resume import resumed
        from collectors.run.sweep import sweep

        for flag in {each.partition("=")[0] for each in arguments}.intersection(_LEFT_OUT):
            raise InputError(f"Hydra's {flag} is left out here; --help and --cfg job show the config")
        parser = parser_of(program)
        options = parser.parse_intermixed_args(arguments)
        options.overrides += ["trust=true"] * options.trust
        if options.help or options.cfg:
            print(_help(parser, collector, options) if options.help else _config_text(collector, options), end="")
            return
        if options.resolve or options.package:
            raise InputError("--resolve and --package go with --cfg; add --cfg job")
        if options.multirun:
            jobs = sweep(collector, options.overrides, options.config_dir, primary_of(options))
        else:
            jobs = [("", Collection(compose(collector, options.overrides, options.config_dir, primary_of(options))))]
        jobs = [(label, resumed(collection)) for label, collection in jobs]
        for _, collection in jobs:
            collection.check_runnable()
        failed = False
        for number, (label, collection) in enumerate(jobs):
            if options.multirun:
                print(f"#{number}: {label}", flush=True)
            failed |= not _run(collection)
    if failed:
        sys.exit(1)


def parser_of(program: str) -> Parser:
    parser = Parser(program, add_help=False, allow_abbrev=False)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="choose a group's option, or set a key")
    parser.add_argument("--help", "-h", action="store_true", help="show this, with the config that the keys give")
    parser.add_argument("--multirun", "-m", action="store_true", help="collect each combination, as in seed=1,2,3")
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"], help="print the config, and run nothing")
    parser.add_argument("--resolve", action="store_true", help="with --cfg: fill in the interpolations")
    parser.add_argument("--package", "-p", help="with --cfg: only this part, such as terrain")
    parser.add_argument("--trust", action="store_true", help="the same as trust=true")
    parser.add_argument("--run", "-r", action="store_true", help=argparse.SUPPRESS)
    add_config_options(parser)
    return parser


def add_config_options(parser: argparse.ArgumentParser) -> None:
    def folder(text: str) -> Path:
        return Path(text).expanduser()

    parser.add_argument("--config-dir", "-cd", type=folder, help="a folder of your own options and collectors")
    parser.add_argument("--config-name", "-cn", help="a config file of yours, in place of the collector's or over it")
    parser.add_argument("--config-path", "-cp", type=folder, help="the folder of that file")


def primary_of(options: argparse.Namespace) -> "Primary":
    from collectors.run.config_files import Primary

    return Primary(options.config_path, options.config_name)


def _run(collection: "Collection") -> bool:
    from collectors.run.preview import describe_plan, write_plan
    from collectors.run.runner import Runner
    from terrain.bumpy import NOT_PUBLISHED, Bumpy

    for line in collection.survey_lines():
        print(line, flush=True)
    if collection.config.plan_file:
        write_plan(collection, Path(collection.config.plan_file).expanduser())
    if collection.config.dry_run:
        print(describe_plan(collection))
        return True
    summary = Runner(collection).run()
    ground = getattr(collection.terrain, "under", None) or collection.terrain
    caveats = [NOT_PUBLISHED] if isinstance(ground, Bumpy) and not ground.is_published else []
    print(*summary.lines(), *caveats, f"The data is in {collection.out.resolve()}", sep="\n")
    return not summary.failed


def _help(parser: Parser, collector: str, options: argparse.Namespace) -> str:
    from collectors.run.config_files import BUILT_IN, groups

    choices = "".join(
        f"  {group}={'|'.join(names)}\n"
        for group, names in sorted(groups(collector, options.config_dir, options.config_path).items())
    )
    lines = (BUILT_IN / "collector.yaml").read_text().splitlines()
    keys = "".join(f"  {line.partition(':')[0]:18}{line.partition('# ')[2]}\n" for line in lines)
    config = _config_text(collector, options)
    return f"{parser.format_help()}\ngroups:\n{choices}\nkeys of every collector:\n{keys}\nconfig:\n{config}"


def _config_text(collector: str, options: argparse.Namespace) -> str:
    from omegaconf import OmegaConf

    from collectors.run.config import hydra_config, job_values

    composed, _ = hydra_config(collector, options.overrides, options.config_dir, primary_of(options))
    shown = {} if options.cfg in (None, "job") else {"hydra": OmegaConf.to_container(composed.hydra)}
    shown |= {} if options.cfg == "hydra" else job_values(composed, options.overrides, options.resolve)
    part = OmegaConf.select(OmegaConf.create(shown), options.package or "", default=...)
    if part is ...:
        raise InputError(f"--package {options.package} is not in the config; see --cfg job")
    header = f"# @package {options.package}\n" if options.package else ""
    return header + (OmegaConf.to_yaml(part) if OmegaConf.is_config(part) else f"{part}\n")
