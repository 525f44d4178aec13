"""The command line that every collector shares."""

import gc
import shlex
import sys
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

from collectors.errors import command_line
from collectors.run.progress import speed_text

if TYPE_CHECKING:
    from collectors.run.runner import Summary


def main(collector: str) -> None:
    gc.set_threshold(50_000)  # as in the workers, for a quicker start
    overrides = sys.argv[1:]
    command = shlex.join(["python", "-m", f"collectors.{collector}", *overrides])
    with command_line(after_stop=f"Finished episodes are kept. To resume, run the same command: {command}"):
        # Imported here, so that Ctrl-C during the imports is handled too.
        from collectors.run.collection import Collection
        from collectors.run.config import compose
        from collectors.run.preview import describe_plan, write_plan
        from collectors.run.runner import Runner
        from collectors.store.folder import DatasetFolder

        if {"-h", "--help"} & set(overrides):
            print(_help(collector))
            return
        collection = Collection(compose(collector, overrides))
        config = collection.config
        if not config.dry_run:
            collection.check_installation()
            DatasetFolder.find(collection.out, collection.settings)
        if config.plan_file:
            write_plan(collection, Path(config.plan_file).expanduser())
        if config.dry_run:
            print(describe_plan(collection))
            return
        summary = Runner(collection).run()
        print(_closing_lines(summary, collection.out))
        if summary.failed:
            sys.exit(1)


def _help(collector: str) -> str:
    from collectors.run.config import groups

    options = "\n".join(f"  {group}={'|'.join(names)}" for group, names in sorted(groups(collector).items()))
    keys = "".join(
        f"  {line}" for line in resources.files("conf").joinpath("collector.yaml").read_text().splitlines(True)
    )
    return (
        f"usage: python -m collectors.{collector} [KEY=VALUE ...]\n\ngroups:\n{options}\n\nkeys:\n{keys}\n"
        "Each group has its own keys, such as terrain.friction=0.5; see docs/collecting.md."
    )


def _closing_lines(summary: "Summary", out: Path) -> str:
    lines = []
    if written := summary.end_reasons.total():
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in summary.end_reasons.most_common())
        lines.append(
            f"Wrote {written:,} episodes ({reasons}) and {summary.rows:,} rows in {summary.elapsed_s:.0f} s, "
            f"{speed_text(summary.simulated_s, summary.elapsed_s)}."
        )
    if summary.already_done:
        lines.append(f"{summary.already_done:,} episodes were already done.")
    if summary.failed:
        lines.append(
            f"{summary.failed:,} episodes failed, as recorded in shard_*/failures. The same command tries only those."
        )
    return "\n".join([*lines, f"The data is in {out.resolve()}"])
