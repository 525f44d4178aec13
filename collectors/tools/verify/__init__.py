"""Check every file of a dataset or release, and audit its rows."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from collectors.errors import InputError
from collectors.store.folder import QUARANTINE, DatasetFolder
from collectors.store.names import UnsafeError
from collectors.store.release_folder import MISSING, ReleaseFolder, is_release
from collectors.tools import add_json_option, user_path
from collectors.tools.verify.dataset import check_dataset, set_aside
from collectors.tools.verify.release import check_release
from collectors.tools.verify.rows import Findings, Problem


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", type=user_path, help="a dataset or a release")
    parser.add_argument("--repair", action="store_true", help="set bad files aside, so that a rerun makes them again")
    parser.add_argument("--config", action="append", help="only this config of a release; may be repeated")
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    path = arguments.dataset
    if arguments.repair and is_release(path):
        raise InputError(f"--repair is for datasets, and {path} is a release; download or release it again")
    try:
        findings = _check(path, arguments.config)
    except UnsafeError as error:
        findings = Findings(complete=False, problems=[Problem(error.file, error.problem, has_remedy=True)])
    problems = findings.problems
    repaired = bool(arguments.repair and problems and all(problem.set_aside for problem in problems))
    is_recorded = repaired and DatasetFolder.open(path).is_recorded
    if repaired:
        set_aside(path, problems)

    if arguments.json:
        listed = [{"file": str(problem.file.relative_to(path)), "problem": problem.message} for problem in problems]
        result = {"ok": not problems, "episodes": findings.episodes, "complete": findings.complete or is_recorded}
        print(
            json.dumps(
                result | {"repaired": repaired, "problems": listed, "health": findings.health.as_json()}, indent=2
            )
        )
    else:
        for problem in problems:
            print(f"{problem.file}: {problem.message}")
        if repaired:
            rerun = "" if is_recorded else " Run the collector again to replace them."
            print(f"Moved the bad files to {path / QUARANTINE}.{rerun}")
        elif problems:
            repairable = all(problem.set_aside for problem in problems)
            remedy = "--repair sets them aside" if repairable else "restore them, or make the folder anew"
            if all(problem.has_remedy for problem in problems):
                remedy = "see above"
            elif is_release(path) and all(problem.message == MISSING for problem in problems):
                remedy = "download them, or check only the configs that you have, with --config NAME"
            elif is_release(path) and findings.health.impossible:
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


def _check(path: Path, configs: list[str] | None) -> Findings:
    if is_release(path):
        release = ReleaseFolder.open(path)
        return check_release(release, configs and list(dict.fromkeys(map(release.choose, configs))))
    folder = DatasetFolder.open(path)
    if set(configs or ()) - {folder.manifest["config_name"]}:
        raise InputError(f"{path} holds only {folder.manifest['config_name']}; leave --config out")
    return check_dataset(folder)
