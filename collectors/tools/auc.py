"""Score a judge: how well its answers for the exported windows tell collisions from none."""

import json
import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np

from collect_base.types import Json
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


def auc(positive: Sequence[float], negative: Sequence[float]) -> float | None:
    """The share of pairs in which the positive scores higher, with a tie as half."""
    if not (positive and negative):
        return None
    return float(np.sign(np.subtract.outer(positive, negative).round(9)).mean() + 1) / 2


def _classes(scores: Scores, names: Sequence[str], labels: Json) -> tuple[list[float], list[float]]:
    positive, negative = ([scores[name] for name in names if labels[name]["collision"] == each] for each in "10")
    return positive, negative


def _summary(scores: Scores, labels: Json, truth: Scores) -> Json:
    positive, negative = _classes(scores, list(scores), labels)
    right = sum(score >= UNSURE for score in positive) + sum(score < UNSURE for score in negative)
    gaps = [abs(score - truth[name]) for name, score in scores.items() if name in truth]
    return {
        "positives": len(positive),
        "negatives": len(negative),
        "auc": auc(positive, negative),
        "auc_interval": _interval(lambda names: auc(*_classes(scores, names, labels)), list(scores), labels),
        "accuracy": right / len(scores),
        "gap": fmean(gaps) if gaps else None,
    }


def _comparison(scores: Scores, first: Scores, labels: Json) -> Json:
    """On the windows that both have, resampled alike."""

    def difference(names: Sequence[str]) -> float | None:
        ours, theirs = (auc(*_classes(each, names, labels)) for each in (scores, first))
        return None if ours is None or theirs is None else ours - theirs

    shared = [name for name in scores if name in first]
    return {"difference": difference(shared), "difference_interval": _interval(difference, shared, labels)}


def _interval(figure: Callable[[Sequence[str]], float | None], names: list[str], labels: Json) -> list[float] | None:
    """95%, by a bootstrap over blocks of windows. None where there are too few of those, or of one class."""
    blocks: dict[object, list[str]] = {}
    for name in sorted(names):
        start = labels[name].get("start", "")
        block = (labels[name].get("episode_id"), int(start) // _BLOCK_FRAMES) if start.isdecimal() else name
        blocks.setdefault(block, []).append(name)
    if len(groups := list(blocks.values())) < 4:
        return None
    draws = np.random.RandomState(0).randint(len(groups), size=(_RESAMPLES, len(groups)))
    found = [figure([name for each in draw for name in groups[each]]) for draw in draws]
    defined = [each for each in found if each is not None]
    return np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) >= 0.9 * _RESAMPLES else None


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
