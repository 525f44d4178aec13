import json
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collectors.run import preview
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.run.plans import DrawnPlan
from drivers import HmmwvManeuvers
from drivers.hmmwv_families import PUBLISHED_SHARES
from scenarios import Simulation
from tests.support import REFERENCE, collect, needs_reference, read_json


def planned(*overrides, collector="hmmwv"):
    collection = Collection(compose(collector, overrides))
    return collection, [spec for shard in collection.shards for spec in collection.specs(shard)]


def drawn(episodes, shards, seed):
    plan = DrawnPlan("name", 0.2, episodes, shards, HmmwvManeuvers(PUBLISHED_SHARES, ["mixed"]), seed, "stream")
    return [list(plan.specs(shard)) for shard in range(len(plan.shard_sizes()))]


@needs_reference
@pytest.mark.parametrize("name", ["hmmwv_flat", "hmmwv_bumpy", "hmmwv_crm"])
@pytest.mark.slow
def test_recipes_reproduce_the_published_plans(name):
    golden = read_json(REFERENCE / "plans" / f"{name}.json")
    collection, specs = planned(f"+dataset={name}")
    totals, shards = golden["totals"], golden["shards"]
    rows = Counter()
    for spec in specs:
        rows.update(dict.fromkeys([spec.split, spec.shard], collection.scene.planned_rows(spec.scenario)))
    assert Counter(spec.split for spec in specs) == {"train": totals["train"], "val": totals["val"]}
    assert Counter(spec.scenario["family"] for spec in specs) == totals["families"]
    assert (rows["train"], rows["val"]) == (totals["planned_rows_train"], totals["planned_rows_val"])
    assert [rows[shard["shard"]] for shard in shards] == [shard["planned_rows"] for shard in shards]
    first_ids = golden["first_ids_in_plan_order"]
    assert [spec.episode_id for spec in specs[: len(first_ids)]] == first_ids
    for expected in golden["scenarios"]:
        spec = specs[expected["plan_position"]]
        assert (spec.scenario, spec.split) == (expected["scenario"], expected["split"])
        assert collection.scene.ground(spec.episode_id).notes.get("height_map_index") == expected.get(
            "height_map_index"
        )


@needs_reference
def test_the_tracked_recipe_reproduces_the_published_plan():
    golden = read_json(REFERENCE / "plans" / "tracked.json")
    collection, specs = planned("+dataset=tracked", collector="m113")
    for family, expected in golden["families"].items():
        own = [spec for spec in specs if spec.scenario["family"] == family]
        rows = sum(collection.scene.planned_rows(spec.scenario) for spec in own)
        assert {"episodes": len(own), "val": sum(spec.split == "val" for spec in own), "rows": rows} == expected
    for expected in golden["scenarios"]:
        spec = specs[expected["plan_index"]]
        assert (spec.scenario, spec.split, spec.shard) == (expected["scenario"], expected["split"], expected["shard"])


def test_the_tracked_and_arm_recipes_have_the_published_totals():
    collection, specs = planned("+dataset=tracked", "+terrain=flat", collector="m113")
    assert (len(specs), sum(collection.scene.planned_rows(spec.scenario) for spec in specs)) == (2160, 1_683_484)
    specs = planned("+dataset=arm", collector="arm")[1]
    assert (len(specs), specs[-1].episode_id) == (15_000, "arm_s014_ep_0999")
    val = [150, 164, 161, 160, 131, 145, 153, 144, 145, 166, 156, 145, 146, 156, 162]
    assert list(Counter(spec.shard for spec in specs if spec.split == "val").values()) == val


@pytest.mark.parametrize(
    ("collector", "source"),
    [("m113", "driver=maneuvers"), ("m113", "dataset=tracked"), ("arm", "driver=coverage"), ("arm", "dataset=arm")],
)
@pytest.mark.slow
def test_other_collectors_seeds_share_no_id_or_scenario(collector, source):
    choices = [], ["seed=3"], ["seed=4"]
    specs = [spec for seed in choices for spec in planned(source, "shard=0", "limit=30", *seed, collector=collector)[1]]
    assert len({spec.episode_id for spec in specs}) == 90
    assert len({json.dumps(spec.scenario | {"name": ""}) for spec in specs}) == 90


def test_the_flat_recipe_has_the_published_totals(tmp_path):
    summary = collect(tmp_path / "out", "+dataset=hmmwv_flat", "dry_run=true").stdout
    assert "32,768 (26,124 train, 6,644 val)" in summary
    assert "160,551,861 (128,069,462 train, 32,482,399 val)" in summary
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("source", [[], ["+driver=ou"], ["+dataset=hmmwv_bumpy"]])
def test_seeds_3_and_4_share_no_id_or_profile(source):
    plans = [planned(*source, f"seed={seed}")[1] for seed in (3, 4)]
    plans.append(planned(*source)[1])
    specs = [spec for plan in plans for spec in plan]
    assert len({spec.episode_id for spec in specs}) == len(specs)
    for channel in ("steering", "pedal" if "+driver=ou" in source else "throttle"):
        assert len({json.dumps(spec.scenario["driver"][channel]) for spec in specs}) == len(specs)


@given(st.integers(1, 300), st.integers(0, 300), st.none() | st.integers(1, 9), st.integers(0, 2**63 - 1))
def test_a_larger_plan_keeps_every_episode_in_its_place(episodes, more, shards, seed):
    smaller, larger = drawn(episodes, shards, seed), drawn(episodes + more, shards, seed)
    assert sum(map(len, larger)) == episodes + more
    assert all(after[: len(before)] == before for before, after in zip(smaller, larger, strict=False))


@given(st.integers(1, 40), st.integers(1, 9), st.integers(0, 2**63 - 1))
def test_scenarios_do_not_depend_on_the_shard_layout(episodes, shards, seed):
    whole, dealt = (
        {spec.episode_id: (spec.split, spec.scenario) for shard in drawn(episodes, count, seed) for spec in shard}
        for count in (1, shards)
    )
    assert whole == dealt


@given(st.integers(0, 500), st.floats(0.001, 100), st.sampled_from([0.0005, 0.001, 0.002, 0.005]))
def test_an_episode_has_the_published_number_of_rows(warmup_cs, length_s, step_s):
    steps = Simulation(step_s, 0.01, 0.01).recorded_steps(warmup_cs / 100, warmup_cs / 100 + length_s)
    assert len(steps) == int((length_s + 1e-9) / 0.01) + 1


def test_a_plus_sign_makes_no_difference():
    assert planned("+terrain=bumpy", "+seed=3")[0].settings == planned("terrain=bumpy", "seed=3")[0].settings


def test_plan_file_lists_the_chosen_episodes(tmp_path):
    choice = "+dataset=hmmwv_flat", "shard=0", "limit=3", "dry_run=true", f"plan_file={tmp_path / 'plan.jsonl'}"
    collect(tmp_path / "out", *choice)
    lines = list(map(json.loads, (tmp_path / "plan.jsonl").read_text().splitlines()))
    assert [list(line) for line in lines] == [["episode_id", "split", "shard", "scenario"]] * 3
    assert lines[0]["episode_id"] == "t300_s000_sustained_turn_00037"


@pytest.mark.parametrize("more", [[], ["branches=2"], ["shards=3", "limit=150"]])
def test_a_large_plan_is_counted_exactly_and_its_rows_estimated(monkeypatch, more):
    collection = Collection(compose("hmmwv", ["episodes=600", *more]))
    exact = preview.describe_plan(collection).splitlines()
    monkeypatch.setattr(preview, "_SAMPLE", 300)
    sampled = preview.describe_plan(collection).splitlines()
    rows = [int(re.search(r"[\d,]+", each[3])[0].replace(",", "")) for each in (sampled, exact)]
    assert (sampled[:3], "about" in sampled[3], rows[0]) == (exact[:3], True, pytest.approx(rows[1], rel=0.03))
