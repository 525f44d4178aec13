"""Score a judge: how well its answers for the exported windows tell collisions from none."""

import json
import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from statistics import fmean

import numpy as np

from collect_base.types import Floats, Json
from collectors.scoring.ranking import Ranking
from collectors.tools import add_json_option, user_path
from collectors.tools.scores import UNSURE, mean_scores, read_labels

_RESAMPLES = 2000
# Windows that start within one such stretch of an episode overlap, and are resampled together.
_BLOCK_FRAMES = 250

type Scores = dict[str, float]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("windows", type=user_path, help="the folder that `windows` wrote")
    parser.add_argument(
        "scores", type=user_path, nargs="+", help="for each condition: `window` and `score` of each answer"
    )
    parser.add_argument("--truth", type=user_path, help="the judge's scores for the true frames, to measure the gap to")
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    labels = read_labels(arguments.windows)
    conditions = {str(path): mean_scores(path, labels) for path in arguments.scores}
    truth = mean_scores(arguments.truth, labels) if arguments.truth else {}
    first, results = next(iter(conditions.values())), {}
    for name, scores in conditions.items():
        if unscored := len(labels) - len(scores):
            message = "%d of %d windows have no score in %s, and are left out"
            logging.getLogger(__name__).warning(message, unscored, len(labels), name)
        scenes = {
            scene: _summary({each: scores[each] for each in scores if labels[each]["scene"] == scene}, labels, truth)
            for scene in sorted({labels[each]["scene"] for each in scores})
        }
        results[name] = _summary(scores, labels, truth) | {"unscored": unscored, "scenes": scenes}
        results[name] |= {} if scores is first else _comparison(scores, first, labels)
    if arguments.json:
        print(json.dumps(next(iter(results.values())) | ({"conditions": results} if len(results) > 1 else {})))
        return 0
    for name, result in results.items():
        print(*[f"{name}:"] * (len(results) > 1), *_lines(result), sep="\n")
    return 0


def _ranking(scores: Scores, names: list[str], labels: Json) -> Ranking:
    return Ranking([scores[name] for name in names], [labels[name]["collision"] == "1" for name in names])


def _summary(scores: Scores, labels: Json, truth: Scores) -> Json:
    ranking = _ranking(scores, names := sorted(scores), labels)
    gaps = [abs(score - truth[name]) for name, score in scores.items() if name in truth]
    return {
        "positives": int(ranking.positive.sum()),
        "negatives": int((~ranking.positive).sum()),
        "auc": ranking.auc(),
        "auc_interval": _interval(ranking.auc, names, labels),
        "accuracy": float(((ranking.scores >= UNSURE) == ranking.positive).mean()),
        "gap": fmean(gaps) if gaps else None,
    }


def _comparison(scores: Scores, first: Scores, labels: Json) -> Json:
    """On the windows that both have, resampled alike."""
    shared = sorted(scores.keys() & first.keys())
    rankings = [_ranking(each, shared, labels) for each in (scores, first)]

    def difference(weights: Floats | float = 1.0) -> float | None:
        ours, theirs = (each.auc(weights) for each in rankings)
        return None if ours is None or theirs is None else ours - theirs

    return {"difference": difference(), "difference_interval": _interval(difference, shared, labels)}


def _interval(figure: Callable[[Floats], float | None], names: list[str], labels: Json) -> list[float] | None:
    """95%, by a bootstrap over blocks of windows. None where there are too few of those, or of one class."""
    numbers: dict[object, int] = {}
    blocks = np.array([numbers.setdefault(_block_of(name, labels[name]), len(numbers)) for name in names])
    if (count := len(numbers)) < 4:
        return None
    rng = np.random.RandomState(0)
    draws = (np.bincount(rng.randint(count, size=count), minlength=count).astype(float) for _ in range(_RESAMPLES))
    defined = [each for each in (figure(draw[blocks]) for draw in draws) if each is not None]
    return np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) >= 0.9 * _RESAMPLES else None


def _block_of(name: str, label: Json) -> object:
    start = label.get("start", "")
    return (label.get("episode_id"), int(start) // _BLOCK_FRAMES) if start.isdecimal() else name


def _lines(result: Json) -> list[str]:
    def within(interval: list[float] | None) -> str:
        return f" (95%: {interval[0]:.3f} to {interval[1]:.3f})" if interval else " (too few for an interval)"

    lines = []
    for name, each in [*result["scenes"].items(), *[("all", result)] * (len(result["scenes"]) > 1)]:
        area = "undefined with one class" if each["auc"] is None else f"{each['auc']:.3f}{within(each['auc_interval'])}"
        gap = "" if each["gap"] is None else f", gap {each['gap']:.2f}"
        counts = f"{each['positives']} collisions, {each['negatives']} without"
        lines.append(f"{name}: AUC {area}, accuracy {each['accuracy']:.3f}{gap} ({counts})")
    if result.get("difference") is not None:
        lines.append(f"against the first: {result['difference']:+.3f}{within(result['difference_interval'])}")
    return lines
