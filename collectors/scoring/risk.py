"""How well a predicted risk ranks the outcomes of routes."""

import logging
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from collect_base.types import Floats, Integers
from collectors.errors import InputError
from collectors.read.dataset import Dataset, group_numbers
from collectors.read.episode import StoredEpisode
from collectors.scoring.figure import Figure, Key, finite
from collectors.scoring.ranking import Ranking
from collectors.scoring.scores import Scores
from collectors.scoring.tally import Tally, by_family, interval, ratio, resamples
from scenarios.health.endings import GOAL


@np.errstate(all="ignore")
def ranked(dataset: Dataset, risk_of: Callable[[StoredEpisode], Any]) -> Scores:
    episodes = list(dataset.filter(broke_down=False))
    if broken := len(dataset) - len(episodes):
        logging.getLogger(__name__).warning("%d episodes broke down, and so have no outcome; left out", broken)
    if not episodes:
        raise InputError(f"{dataset.path} has no episode with an outcome; collect more")
    lengths_m, speeds_mps, missed, rolled_back = np.transpose([_route(each) for each in episodes])
    risks = {"model": np.array([_risk(each, risk_of) for each in episodes]), "chance": np.zeros(len(episodes))}
    risks |= {"longer": lengths_m, "slower": -speeds_mps}
    # Only the order counts, and probabilities may differ in their last digits.
    risks = {who: np.unique(each, return_inverse=True)[1].astype(float) for who, each in risks.items()}
    groups, families = group_numbers(episodes), [each.family for each in episodes]
    figures: list[Figure] = []
    for outcome, failed in {"missed": missed > 0, "unsafe": missed + rolled_back > 0}.items():
        figures += _areas(outcome, failed, risks, groups, families)
        figures += _choices(outcome, failed, risks, groups, families)
    return Scores(len(episodes), 0, figures)


def _route(episode: StoredEpisode) -> tuple[float, float, bool, bool]:
    metadata = episode.metadata
    if not metadata.get("route_waypoints"):
        raise InputError(f"{episode.id} has no route to rank; collect with driver=routes or +dataset=traverse")
    waypoints = np.array(metadata["route_waypoints"])
    length_m = np.linalg.norm(np.diff(waypoints[:, :2], axis=0), axis=1).sum()
    rolled_back = metadata.get("first_rollback_time_s") is not None
    return length_m, waypoints[:, 2].mean(), episode.end_reason != GOAL, rolled_back


def _risk(episode: StoredEpisode, risk_of: Callable[[StoredEpisode], Any]) -> float:
    risk = np.asarray(risk_of(episode), float)
    if risk.size != 1 or np.isnan(risk).any():
        raise InputError(f"the risk of {episode.id} is {risk.tolist()}; give one number, higher for a likelier failure")
    return risk.item()


def _areas(
    outcome: str, failed: Any, risks: dict[str, Floats], groups: Integers, families: list[str]
) -> Iterator[Figure]:
    for family, chosen in by_family(families).items():
        rankings = {who: Ranking(each[chosen].tolist(), failed[chosen]) for who, each in risks.items()}
        values = {who: finite(ranking.auc()) for who, ranking in rankings.items()}
        units, members = np.unique(groups[chosen], return_inverse=True)
        resampled = np.array([rankings["model"].auc(each[members]) for each in resamples(len(units))], float)
        yield Figure("auc", outcome, None, family, values.pop("model"), interval(resampled), values, len(units))


def _choices(
    outcome: str, failed: Any, risks: dict[str, Floats], groups: Integers, families: list[str]
) -> Iterator[Figure]:
    """Among the routes between the same two places, as a planner would use the risk."""
    tally, order = Tally(dict.fromkeys(("auc_within_group", "chosen_fails"), ratio)), np.argsort(groups, kind="stable")
    for group, members in enumerate(np.split(order, np.bincount(groups).cumsum()[:-1])):
        unit, fails = (families[members[0]], group), failed[members]
        for who, each in risks.items() if len(members) > 1 else ():
            risk = each[members]
            wins = np.sign(np.subtract.outer(risk[fails], risk[~fails])) / 2 + 0.5
            tally.add(unit, Key("auc_within_group", outcome, None), who, (wins.sum(), wins.size))
            tally.add(unit, Key("chosen_fails", outcome, None), who, (fails[risk == risk.min()].mean(), 1))
        if len(members) > 1:
            tally.add(unit, Key("chosen_fails", outcome, None), "best", (fails.all(), 1))
    return tally.figures()
