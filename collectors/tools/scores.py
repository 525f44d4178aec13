"""The files of the VLM-AUC protocol: the windows' labels, and a judge's scores."""

import csv
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from collect_base.text import decoded, parse_csv, parse_json
from collect_base.types import Json
from collectors.errors import InputError

LABELS = "labels.csv"
LOWEST, UNSURE, HIGHEST = 1, 3, 5
_FORMS = "give CSV with a header, JSON named .json, or JSON Lines named .jsonl"


def read_labels(folder: Path) -> dict[str, Json]:
    if not (folder / LABELS).is_file():
        raise InputError(f"{folder} has no {LABELS}; give the folder that python -m collectors windows wrote")
    labels = {row["window"]: row for _, row in records(folder / LABELS, "window", "scene", "collision")}
    if odd := [name for name, row in labels.items() if row["collision"] not in ("0", "1")]:
        raise InputError(f"{folder / LABELS}: the collision of {odd[0]} should be 0 or 1")
    return labels


def mean_scores(path: Path, labels: Json) -> dict[str, float]:
    """A blank score is a variant that did not answer."""
    answers: dict[str, list[float]] = {}
    for place, row in records(path, "window", "score"):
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
        if not LOWEST <= score <= HIGHEST:
            raise InputError(
                f"{path}, {place}: the score {text} should be a number from {LOWEST} to {HIGHEST}; clamp or remove it"
            )
        if text:
            answers.setdefault(name, []).append(score)
    if not answers:
        raise InputError(f"{path} holds no score; add a row for each answer")
    return {name: fmean(scores) for name, scores in answers.items()}


def records(path: Path, *keys: str) -> Iterator[tuple[str, Json]]:
    """The file's ending says what it is."""
    rows: Any
    try:
        content = path.read_bytes()
        if path.suffix.lower() == ".json":
            rows = parse_json(decoded(content))
        elif path.suffix.lower() in (".jsonl", ".ndjson"):
            rows = [parse_json(line) for line in decoded(content).splitlines() if line.strip()]
        else:
            sheet = parse_csv(decoded(content, "replace"))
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
