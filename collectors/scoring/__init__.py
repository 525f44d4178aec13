"""Measure a model's predictions against a dataset."""

import logging
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from collectors.errors import InputError, suggestion
from collectors.read import open_dataset
from collectors.read.dataset import Dataset, warn_of_breakdowns
from collectors.read.fields import Fields
from collectors.read.sources import record_step_s
from collectors.scoring.measures import measured
from collectors.scoring.models import Trial, frame_forecasts, state_forecasts
from collectors.scoring.predictions import RISK, Predictions
from collectors.scoring.risk import ranked
from collectors.scoring.scores import Scores

_TASKS = "dynamics", "frames", "risk"
_HORIZONS_S = {"arm": (0.5, 1.0, 2.0), "tabletop": (0.2, 1.0, 5.0)}
_VEHICLE_HORIZONS_S = 1.0, 2.0, 5.0
_LONGEST_HORIZON_S = 3601
# NeDM's rollouts start after a context of 128 rows for the HMMWV, and of 16 for the M113 and the arm.
_FIRST_STARTS = {"m113": 15, "arm": 15, "tabletop": 15}
_WHEELED_FIRST_START = 127


def score(
    dataset: Dataset | str | os.PathLike[str],
    predictions: Any,
    *,
    task: str | None = None,
    split: str = "val",
    horizons_s: Sequence[float] | None = None,
    skip_broken: bool = False,
    fields: Fields | str | None = None,
    context: int = 1,
    start: int | None = None,
    stride: int | None = None,
    frame_skip: int = 1,
) -> Scores:
    """`predictions` is a file, a table, or a model as a function. `task` and all from `fields` on are for a model."""
    dataset = dataset if isinstance(dataset, Dataset) else open_dataset(dataset)
    scored = dataset.filter(split=None if split == "all" else split, broke_down=False if skip_broken else None)
    if not len(scored):
        raise InputError(f"{dataset.path} has no {split} episode; collect more, or score the split all")
    horizons_s = None if horizons_s is None else np.ravel(horizons_s).tolist()
    if horizons_s is not None and not (horizons_s and all(0 < each < _LONGEST_HORIZON_S for each in horizons_s)):
        raise InputError(f"the horizons {horizons_s} should be seconds, up to an hour's")
    if not callable(predictions):
        return _of_table(Predictions.read(predictions, dataset), scored, split, horizons_s)

    task = task or ("frames" if dataset.kind == "tabletop" else "dynamics")
    if task not in _TASKS:
        raise InputError(f"there is no task {task}; {suggestion(task, _TASKS)}")
    if task == "risk":
        return ranked(scored, predictions)
    if min(context, frame_skip, 1 if stride is None else stride) < 1 or (frame_skip > 1 and task == "dynamics"):
        raise InputError("context, stride and frame_skip should be 1 or more, and only task='frames' skips any")
    earliest, step_s = (context - 1) * frame_skip, record_step_s(dataset)
    start = max(_FIRST_STARTS.get(dataset.kind or "", _WHEELED_FIRST_START), earliest) if start is None else start
    if start < earliest:
        raise InputError(f"start={start} has too few rows before it for context={context}; make it {earliest} or more")
    horizons = _in_steps(horizons_s or _usual_horizons_s(dataset), step_s, frame_skip)
    if short := sum(each.rows <= start + frame_skip for each in scored):
        logging.getLogger(__name__).warning(
            "%d episodes end before row %d, so are left out; start= moves that", short, start + frame_skip
        )
    trial = Trial(
        fields if isinstance(fields, Fields) else dataset.fields(fields),
        context,
        start,
        stride,
        max(horizons),
        frame_skip,
    )
    warn_of_breakdowns(scored, "these scores", "skip_broken=True")
    forecasts = (state_forecasts if task == "dynamics" else frame_forecasts)(scored, predictions, trial)
    return measured(forecasts, horizons, step_s, warns=horizons_s is not None)


def _of_table(table: Predictions, scored: Dataset, split: str, horizons_s: Sequence[float] | None) -> Scores:
    covered, log = scored.filter(where=lambda episode: episode.id in table.rows), logging.getLogger(__name__)
    if not len(covered):
        raise InputError(f"{table.name} has no {split} episode; predict those, or score the split all")
    if RISK in table.columns:
        scores = ranked(covered, table.risk)
    else:
        step_s = record_step_s(scored)
        horizons = _in_steps(horizons_s or _usual_horizons_s(scored), step_s, table.skip)
        if horizons_s is None and table.longest_step < min(horizons):
            horizons = [table.longest_step]
        scores = measured(table.forecasts(covered), horizons, step_s, warns=horizons_s is not None)
        warn_of_breakdowns(covered, "these scores", "--skip-broken")
    if others := len(table.rows) - len(covered):
        log.warning("%s has %d episodes that are not scored here; left out", table.name, others)
    if missing := len(scored) - len(covered):
        log.warning("%s lacks %d of the %d episodes to score", table.name, missing, len(scored))
    return scores


def _usual_horizons_s(dataset: Dataset) -> Sequence[float]:
    return _HORIZONS_S.get(dataset.kind or "", _VEHICLE_HORIZONS_S)


def _in_steps(horizons_s: Sequence[float], step_s: float, skip: int) -> list[int]:
    """With frames skipped, each is that of the last predicted one within it."""
    return sorted({max(round(each / step_s) // skip, 1) * skip for each in horizons_s})
