"""Check every file of a dataset or release, and audit its rows."""

import json
from argparse import ArgumentParser, Namespace

from collectors.errors import InputError
from collectors.store.folder import DatasetFolder
from collectors.store.release_folder import ReleaseFolder, is_release
from collectors.tools import add_json_option, user_path
from collectors.tools.verify.dataset import QUARANTINE, check_dataset, set_aside
from collectors.tools.verify.release import check_release


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", type=user_path, help="a dataset or a release")
    parser.add_argument("--repair", action="store_true", help="set bad files aside, so that a rerun makes them again")
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    path = arguments.dataset
    if not is_release(path):
        findings = check_dataset(DatasetFolder.open(path))
    elif arguments.repair:
        raise InputError(f"--repair is for datasets, and {path} is a release; download or release it again")
    else:
        findings = check_release(ReleaseFolder.open(path))
    problems = findings.problems
    repaired = bool(arguments.repair and problems and all(problem.set_aside for problem in problems))
    if repaired:
        set_aside(path, problems)

    if arguments.json:
        listed = [{"file": str(problem.file.relative_to(path)), "problem": problem.message} for problem in problems]
        result = {"ok": not problems, "episodes": findings.episodes, "complete": findings.complete and not repaired}
        print(
            json.dumps(
                result | {"repaired": repaired, "problems": listed, "health": findings.health.as_json()}, indent=2
            )
        )
    else:
        for problem in problems:
            print(f"{problem.file}: {problem.message}")
        if repaired:
            print(f"Moved the bad files to {path / QUARANTINE}. Run the collector again to replace them.")
        elif problems:
            repairable = all(problem.set_aside for problem in problems)
            remedy = "--repair sets them aside" if repairable else "restore them, or make the folder anew"
            if is_release(path) and findings.health.impossible:
                remedy = "repair the datasets that have impossible rows, and release them again"
            print(f"{len(problems):,} bad files among {findings.episodes:,} episodes; {remedy}.")
        else:
            verdict = "are sound" if findings.health.is_clean else "are stored intact"
            print(
                f"All {findings.episodes:,} episodes {verdict}." + ("" if findings.complete else " More are planned.")
            )
        if findings.health.episodes:
            print(f"Health: {findings.health.text()}.")
    return int(bool(problems) and not repaired)
