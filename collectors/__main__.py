"""The dataset tools:  python -m collectors TOOL ..."""

import importlib
import sys

from collectors.errors import InputError, Parser, command_line, suggestion

TOOLS = {
    "run": "run a collector by name, such as one of your own",
    "status": "count done, failed and missing episodes, by shard",
    "verify": "check every file of a dataset or release, and audit its rows",
    "report": "write one HTML page about a dataset or release",
    "compare": "set two datasets or releases side by side",
    "score": "measure a model's predictions against a dataset",
    "replay": "simulate an episode again and compare its rows",
    "video": "film a stored vehicle or arm episode",
    "release": "pack datasets into the published Hub layout",
    "cache": "write the processed .npy training cache",
    "rehydrate": "turn a release into the per-episode CSV tree",
    "submit": "run a collector as a SLURM array",
    "derive_soil": "find the terrain=scm keys that match an SPH soil",
    "tokenize": "encode tabletop frames as ChronoDreamer's token files",
    "lerobot": "write data with cameras as a LeRobotDataset",
    "windows": "export labelled tabletop clips for a judge to score",
    "judge": "have a vision-language model score those clips",
    "auc": "compare a judge's scores with those labels",
}


def main() -> None:
    with command_line(after_stop="Nothing is half written. Run the same command to start again."):
        name = sys.argv[1] if sys.argv[1:] else "--help"
        if name in ("-h", "--help"):
            print(
                "usage: python -m collectors TOOL ...\n",
                *(f"  {tool:11} {job}" for tool, job in TOOLS.items()),
                sep="\n",
            )
            return
        if name not in TOOLS:
            raise InputError(f"there is no tool {name}; {suggestion(name, TOOLS)}")
        tool = importlib.import_module(f"collectors.tools.{name}")
        parser = Parser(f"python -m collectors {name}", description=TOOLS[name], allow_abbrev=False)
        tool.add_arguments(parser)
        status = tool.run((parser.parse_args if name == "run" else parser.parse_intermixed_args)(sys.argv[2:]))
    sys.exit(status)


if __name__ == "__main__":
    main()
