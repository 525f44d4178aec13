"""Several continuations from one state."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collectors import open_dataset, simulate
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.run.keywords import request_of
from collectors.run.preview import write_plan
from drivers import Driver, Policy
from tests.envs.cases import CASES, every_case, observable
from tests.support import collect, contents, tool, tool_json
from tests.toy import Toy


@dataclass(frozen=True)
class Mixer(Toy):
    channels: int = 1

    def checked_scenario(self, scenario):
        return scenario


@every_case
@pytest.mark.slow
def test_branches_share_their_parents_row_and_then_part(case):
    (parent, _), *branches = (simulate(case.collector, *case.overrides, branches=2, number=each) for each in range(3))
    assert parent.equals(simulate(case.collector, *case.overrides).table)
    actions = case.env().action_columns
    state = [
        name for name in observable(parent) if name.startswith(("time_s", "pos_", "vel_", "gnss", "ego", "objects"))
    ]
    state += [name for name in parent.column_names if name.startswith(("q_0", "qd_0", "encoder"))]
    for table, notes in branches:
        assert notes["parent"] == parent["episode_id"][0].as_py()
        assert 0 < notes["parent_row"] < len(parent) - 1
        assert table.select(state)[:1].equals(parent.select(state).slice(notes["parent_row"], 1))
        assert table["sample_index"].to_pylist() == list(range(len(table)))
    first, second = (table.select(actions)[:8] for table, _ in branches)
    assert branches[0].metadata["parent_row"] == branches[1].metadata["parent_row"]
    assert not first.equals(second)


def test_the_point_and_the_length_can_be_chosen():
    table, notes = simulate("hmmwv", "driver=short", branches=1, branch_after_s=1.5, branch_duration_s=0.5, number=1)
    assert (notes["parent_row"], len(table), notes["simulated_s"]) == (150, 51, 0.5)
    assert table["time_s"].to_numpy()[[0, -1]] == pytest.approx([notes["warmup_s"], notes["duration_s"]])


def test_a_policy_that_has_learnt_since_branches_from_its_new_drive():
    speeds_mps = []

    @dataclass(frozen=True)
    class Learner(Policy):
        weights: np.ndarray = field(default_factory=lambda: np.array([0, 0.2, 0]))

        def controller(self, rng, limits_m):
            return lambda seen: self.weights

        def controller_from(self, start, rng, limits_m):
            speeds_mps.append(start.speed_mps)
            return self.controller(rng, limits_m)

    policy = Learner(duration_s=3)
    for _ in range(2):
        branch, parent = (
            simulate("hmmwv", driver=policy, branches=1, branch_after_s=2, number=k).table for k in (1, 0)
        )
        assert branch["speed_mps"][0].as_py() == parent["speed_mps"][200].as_py() == pytest.approx(speeds_mps[-1])
        policy.weights[1] = 1


def test_a_plugins_own_keys_may_have_our_names():
    @dataclass(frozen=True)
    class Forking(Driver):
        def scenario(self, name, seeds):
            return {"name": name, "branch": "left"}

    overrides = "scene._target_=tests.collectors.test_branches.Mixer", "scene.channels=3"
    assert Collection(request_of("hmmwv", overrides, None, {"driver": Forking()})).nth_spec(0).scenario["branch"]


@pytest.mark.slow
def test_a_parent_that_ends_early_is_branched_before_its_end():
    parent, notes = simulate("arm", branches=1, branch_after_s=9.9)
    assert notes["end_reason"] != "time_limit"
    assert simulate("arm", branches=1, branch_after_s=9.9, number=1).metadata["parent_row"] < 0.8 * len(parent)


@settings(max_examples=10)
@given(st.integers(0, 2**31), st.integers(1, 5), st.sampled_from([0, 0.1, 0.5, 1]), st.integers(1, 3))
@pytest.mark.slow
def test_a_branch_has_its_parents_split_shard_and_draws(seed, branches, ratio, shards):
    keys = {"seed": seed, "branches": branches, "validation_ratio": ratio, "shards": shards, "episodes": 9}
    collection = Collection(compose("hmmwv", ["randomize=mild", *(f"{key}={value}" for key, value in keys.items())]))
    specs = {spec.episode_id: spec for shard in range(shards) for spec in collection.specs(shard)}
    assert len(specs) == 9 * (1 + branches)
    for spec in specs.values():
        parent = specs[spec.scenario.get("branch", {"parent": spec.episode_id})["parent"]]
        assert (spec.split, spec.shard, spec.drawn) == (parent.split, parent.shard, parent.drawn)


@pytest.mark.slow
def test_they_are_ordinary_episodes_whatever_the_workers(tmp_path):
    overrides = *CASES["hmmwv"].overrides, "branches=2"
    collect(tmp_path / "at_once", *overrides, "episodes=3", "jobs=1")
    for episodes in (2, 3):
        collect(tmp_path / "grown", *overrides, f"episodes={episodes}", "jobs=2")
    assert contents(tmp_path / "grown", "plans") == contents(tmp_path / "at_once", "plans")
    tool("release", tmp_path / "grown", "--out", tmp_path / "release")
    assert [tool_json("verify", tmp_path / name)["ok"] for name in ("grown", "release")] == [True, True]
    branches = open_dataset(tmp_path / "release").filter(where=lambda episode: episode.metadata.get("parent"))
    assert len(branches) == 6
    tool("replay", tmp_path / "release", branches.ids[-1])
    assert np.all([episode.metadata["parent"] in open_dataset(tmp_path / "release") for episode in branches])


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ("branch_after_s=1", "no effect without branches"),
        ("branches=-1", "branches"),
        ("branches=2 dataset=hmmwv_flat", "does not go with"),
        ("branches=2 scene._target_=tests.toy.Toy", "no branches"),
    ],
)
def test_bad_branching_is_refused(overrides, words):
    with pytest.raises(ValueError, match=words):
        Collection(compose("hmmwv", overrides.split()))


@pytest.mark.parametrize("ratio", [0.0, 0.2, 0.5, 1.0])
def test_branches_from_a_plan_file_have_their_parents_split_at_any_ratio(ratio, tmp_path):
    planned = Collection(compose("hmmwv", ["driver=ou", "episodes=30", "branches=3"]))
    write_plan(planned, tmp_path / "plan.jsonl")
    specs = list(
        Collection(compose("hmmwv", [f"scenario_file={tmp_path}/plan.jsonl", f"validation_ratio={ratio}"])).specs(0)
    )
    splits = {spec.episode_id: spec.split for spec in specs}
    branches = [spec for spec in specs if "branch" in spec.scenario]
    assert [spec.split for spec in branches] == [splits[spec.scenario["branch"]["parent"]] for spec in branches]
    assert (len(splits), len(branches)) == (120, 90)
    assert ratio != 0.2 or list(splits) == planned.plan.episode_ids(0)
