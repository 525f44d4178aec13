"""Score a judge: how well its answers for the exported windows tell collisions from none."""

import csv
import json
import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from collect_base.text import decoded, parse_csv, parse_json
from collect_base.types import Json
from collectors.errors import InputError
from collectors.tools import add_json_option, user_path
from collectors.tools.windows import LABELS

_LOWEST, _UNSURE, _HIGHEST = 1, 3, 5
_FORMS = "give CSV with a header, JSON named .json, or JSON Lines named .jsonl"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("windows", type=user_path, help="the folder that `windows` wrote")
    parser.add_argument("scores", type=user_path, help="CSV, JSON or JSON Lines: `window` and `score` for each answer")
    parser.add_argument("--truth", type=user_path, help="the judge's scores for the true frames, to measure the gap to")
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    if not (arguments.windows / LABELS).is_file():
        raise InputError(
            f"{arguments.windows} has no {LABELS}; give the folder that python -m collectors windows wrote"
        )
    labels = {row["window"]: row for _, row in _records(arguments.windows / LABELS, "window", "scene", "collision")}
    if odd := [name for name, row in labels.items() if row["collision"] not in ("0", "1")]:
        raise InputError(f"{arguments.windows / LABELS}: the collision of {odd[0]} should be 0 or 1")
    scores = _mean_scores(arguments.scores, labels)
    truth = _mean_scores(arguments.truth, labels) if arguments.truth else {}
    if unscored := len(labels) - len(scores):
        logging.getLogger(__name__).warning("%d of %d windows have no score, and are left out", unscored, len(labels))

    def summary(names: list[str]) -> Json:
        positive, negative = ([scores[name] for name in names if labels[name]["collision"] == each] for each in "10")
        right = sum(score >= _UNSURE for score in positive) + sum(score < _UNSURE for score in negative)
        gaps = [abs(scores[name] - truth[name]) for name in names if name in truth]
        counts = {"positives": len(positive), "negatives": len(negative)}
        return counts | {
            "auc": auc(positive, negative),
            "accuracy": right / len(names),
            "gap": fmean(gaps) if gaps else None,
        }

    scenes = sorted({labels[name]["scene"] for name in scores})
    results = {scene: summary([name for name in scores if labels[name]["scene"] == scene]) for scene in scenes}
    overall = summary(list(scores))
    if arguments.json:
        print(json.dumps(overall | {"unscored": unscored, "scenes": results}))
        return 0
    for name, result in [*results.items(), *[("all", overall)] * (len(results) > 1)]:
        area = "undefined with one class" if result["auc"] is None else f"{result['auc']:.3f}"
        gap = "" if result["gap"] is None else f", gap {result['gap']:.2f}"
        counts = f"{result['positives']} collisions, {result['negatives']} without"
        print(f"{name}: AUC {area}, accuracy {result['accuracy']:.3f}{gap} ({counts})")
    return 0


def auc(positive: list[float], negative: list[float]) -> float | None:
    """The share of pairs in which the positive scores higher, with a tie as half."""
    if not (positive and negative):
        return None
    return float(np.sign(np.subtract.outer(positive, negative).round(9)).mean() + 1) / 2


def _mean_scores(path: Path, labels: Json) -> dict[str, float]:
    """A blank score is a variant that did not answer."""
    answers: dict[str, list[float]] = {}
    for place, row in _records(path, "window", "score"):
        name, text = (
            str(row["window"]).strip().removesuffix(".png"),
            str("" if row["score"] is None else row["score"]).strip(),
        )
        if name not in labels:
            raise InputError(f"{path}, {place}: there is no window {name}; use the names in {LABELS}")
        try:
            score = float(text or 1)
        except ValueError:
            raise InputError(f"{path}, {place}: the score {text} is not a number; write it as 4 or 4.5") from None
        if not _LOWEST <= score <= _HIGHEST:
            raise InputError(
                f"{path}, {place}: the score {text} should be a number from {_LOWEST} to {_HIGHEST}; clamp or remove it"
            )
        if text:
            answers.setdefault(name, []).append(score)
    if not answers:
        raise InputError(f"{path} holds no score; add a row for each answer")
    return {name: fmean(scores) for name, scores in answers.items()}


def _records(path: Path, *keys: str) -> Iterator[tuple[str, Json]]:
    """The file's ending says what it is."""
    rows: Any
    try:
        content = path.read_bytes()
        if path.suffix.lower() == ".json":
            rows = parse_json(decoded(content))
        elif path.suffix.lower() in (".jsonl", ".ndjson"):
            rows = [parse_json(line) for line in decoded(content).splitlines() if line.strip()]
        else:
            sheet = parse_csv(content)
            rows = [dict(zip(map(str.lower, sheet.names), cells, strict=True)) for _, cells in sheet.rows]
            rows = [row | {"score": sheet.number(row["score"])} if row.get("score") else row for row in rows]
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}); check the path") from None
    except (ValueError, csv.Error) as error:
        raise InputError(f"cannot parse {path} ({error}); {_FORMS}") from None
    for number, row in enumerate(rows if isinstance(rows, list) else [rows], 1):
        if not (isinstance(row, dict) and row.keys() >= set(keys)):
            raise InputError(f"{path}, record {number}: it should have {' and '.join(keys)}; {_FORMS}")
        yield f"record {number}", row
