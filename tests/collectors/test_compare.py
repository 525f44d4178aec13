import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy.signal import lfilter, welch

from collectors import compare, open_dataset
from tests.support import (
    REFERENCE,
    collect,
    edit_json,
    error_line,
    in_process,
    needs_reference,
    sidecars,
    tool,
    tool_json,
)
from tests.tables import file_of, table_of


def wandering(seed, episodes=40, channels="abcdef", rows=300, prefix=None):
    """Rows follow each other closely, and each episode has a level of its own."""
    rng = np.random.default_rng(seed)
    return {
        f"{prefix or seed}_{number}": {
            name: lfilter([0.3], [1, -0.95], rng.normal(size=rows)) + 0.3 * rng.normal() for name in channels
        }
        for number in range(episodes)
    }


def changed(episodes, **changes):
    return {name: own | {key: change(own[key]) for key, change in changes.items()} for name, own in episodes.items()}


@pytest.mark.parametrize("prefix", [None, "paired"])
def test_two_draws_of_the_same_data_seldom_differ(tmp_path, prefix):
    draws = [file_of(tmp_path / f"{seed}.parquet", wandering(seed, 14, prefix=prefix)) for seed in range(1, 41)]
    assert sum(bool(compare(*draws[first : first + 2]).findings) for first in range(0, 40, 2)) <= 3


def test_each_kind_of_difference_is_found_in_its_channel_only(tmp_path):
    def spiked(values):
        return values + 4 * (np.arange(len(values)) == 100)

    def humming(values):
        return values + 0.25 * np.sin(2 * np.pi * 18 * 0.01 * np.arange(len(values)))

    other = changed(wandering(2), a=lambda values: values + 1, b=lambda values: 3 * values, c=spiked, d=humming)
    found = compare(file_of(tmp_path / "a.parquet", wandering(1)), file_of(tmp_path / "b.parquet", other))
    by_aspect = {(each.channel, each.aspect): each for each in found.findings}
    assert {channel for channel, _ in by_aspect} == set("abcd")
    assert by_aspect["a", "mean"].b - by_aspect["a", "mean"].a == pytest.approx(1, abs=0.25)
    assert by_aspect["b", "change"].b / by_aspect["b", "change"].a == pytest.approx(3, rel=0.05)
    assert by_aspect["c", "largest_change"].b == pytest.approx(4.2, abs=0.2)
    assert by_aspect["d", "spectrum"].where == "at 12 to 25 Hz"
    assert (found.is_paired, found.pairs) == (False, None)


def test_a_channels_figures_are_numpys_and_scipys(tmp_path):
    episodes = wandering(1, 12, "a", 700)
    dataset = file_of(tmp_path / "a.parquet", episodes)
    found, values = compare(dataset, dataset), np.array([each["a"] for each in episodes.values()])
    own = found.channels["a"]["a"]
    assert (own["mean"], own["spread"]) == pytest.approx((values.mean(), values.std()))
    assert own["change"] == pytest.approx(np.sqrt(np.mean(np.diff(values) ** 2)))
    assert own["value_quantiles"][1:-1] == pytest.approx(
        np.quantile(values, np.linspace(0.005, 0.995, 67))[1:-1], abs=0.05
    )
    assert own["power_per_hz"][:-1] == pytest.approx(welch(values, 100)[1].mean(axis=0)[1:-1])
    assert (found.findings, found.pairs["same_rows"], found.pairs["median_rms_difference"]) == ([], 12, {"a": 0})


def test_episodes_without_a_partner_count_or_are_said_not_to(tmp_path):
    shared, others = wandering(1, 20, "a"), changed(wandering(2, 20, "a"), a=lambda values: values + 10)
    few, both, unlike = (
        file_of(tmp_path / f"{number}.parquet", each)
        for number, each in enumerate([shared, shared | others, shared | wandering(3, 20, "a")])
    )
    assert "mean" in {each.aspect for each in compare(unlike, both).findings}
    assert "The 20 without a partner are left out" in str(paired := compare(few, both))
    assert not paired.findings
    assert "mean" in {each["aspect"] for each in tool_json("compare", few.path, both.path, "--unpaired")["findings"]}


@pytest.mark.parametrize("clock", ["time_s", "sample_index", "old sample_index", None])
def test_pairs_of_other_record_steps_meet_at_the_same_moments(tmp_path, clock):
    sides = []
    for skip in (1, 5):
        episodes = changed(wandering(1, 12, "a", rows=298), a=lambda values, skip=skip: values[::skip])
        numbers = {"sample_index": np.arange(len(episodes["1_0"]["a"])), "old sample_index": np.arange(0, 298, skip)}
        index = {"sample_index": numbers[clock]} if clock in numbers else {}
        episodes = {name: own | index for name, own in episodes.items()}
        file_of(path := tmp_path / f"{skip}.parquet", episodes, 0.01 * skip * (clock == "time_s"))
        sides.append(open_dataset(path, record_step_s=0.01 * skip))
    pairs = compare(*sides).pairs
    assert (pairs["median_rms_difference"], pairs["same_rows"], pairs["same_end"]) == ({"a": 0}, 12, None)


def test_pairs_show_a_bias_that_is_lost_among_unpaired_episodes(tmp_path):
    episodes = wandering(1)
    biased = changed(episodes, e=lambda values: values + 0.05)
    biased["1_7"]["f"] = biased["1_7"]["f"] + 2
    a, b = file_of(tmp_path / "a.parquet", episodes), file_of(tmp_path / "b.parquet", biased)
    found = compare(a, b)
    assert {each.channel for each in found.findings} == {"e"}
    assert (found.pairs["episodes"][0]["episode_id"], found.pairs["episodes"][0]["rms_difference"]["f"]) == (
        "1_7",
        pytest.approx(2),
    )
    renamed = file_of(tmp_path / "c.parquet", {f"other_{name}": own for name, own in biased.items()})
    assert compare(a, renamed).findings == []


def test_a_thinned_stretch_of_an_episode_is_set_beside_the_same_moments(tmp_path):
    whole = file_of(tmp_path / "a.parquet", episodes := wandering(1, 12))
    table = table_of(episodes)
    kept = [row for row in range(len(table)) if row % 300 > 100 and row % 5 == 2]
    pq.write_table(table.take(kept), tmp_path / "b.parquet")
    found = compare(whole, tmp_path / "b.parquet", shared_rows=True)
    assert (found.findings, set(found.pairs["median_rms_difference"].values())) == ([], {0})
    assert [each.aspect for each in compare(whole, tmp_path / "b.parquet").findings if not each.channel] == [
        "duration_s"
    ]


def test_a_heading_that_passes_half_a_turn_does_not_jump(tmp_path):
    yaws_rad = np.angle(np.exp(1j * (3 + 0.01 * np.arange(300))))
    dataset = file_of(tmp_path / "a.parquet", {"a": {"yaw_rad": yaws_rad}})
    assert compare(dataset, dataset).channels["yaw_rad"]["a"]["largest_change"] == pytest.approx(0.01)


def test_a_dataset_is_like_its_release_and_unlike_one_whose_episodes_get_stuck(pristine, dataset, tmp_path):
    in_process("release", pristine, "--out", tmp_path / "release")
    assert (
        tool_json("compare", pristine, tmp_path / "release", "--config", open_dataset(pristine).config)["findings"]
        == []
    )
    for path in sidecars(dataset)[:15]:
        edit_json(path, end_reason="<b>stuck</b>")
    for path in dataset.glob("shard_*/dataset_index.json"):
        edit_json(path, end_reasons={})
    result = tool("compare", pristine, dataset, "--out", tmp_path / "page.html")
    assert "share that ends as <b>stuck</b>: 0.0% → 83.3%" in result.stdout
    page = (tmp_path / "page.html").read_text()
    assert ("<b>stuck" in page, page.index("83.3%") < page.index("<svg"), page.count("<svg")) == (False, True, 12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--columns", "level"], "did you mean level_m?"),
        (["--out", "rows.parquet"], "ends in .html"),
        (["--episodes", "0"], "1 or more"),
    ],
)
def test_bad_options_are_refused(pristine, options, message):
    assert message in error_line(tool("compare", pristine, pristine, "--json", *options, status=2))


def test_data_that_cannot_be_set_side_by_side_is_refused(pristine, tmp_path):
    other = file_of(tmp_path / "a.parquet", wandering(1, 2))
    assert "share no column" in error_line(tool("compare", pristine, other.path, "--json", status=2))
    slower = file_of(tmp_path / "b.parquet", wandering(1, 2), step_s=0.025)
    assert "a multiple of the other" in error_line(tool("compare", other.path, slower.path, "--json", status=2))


def test_a_parent_and_its_branches_count_as_one_draw(tmp_path):
    keys = "episodes=2", "branches=5", "branch_duration_s=0.2", "driver.duration_s_range=[5,5]", "jobs=1"
    collect(tmp_path, *keys)
    assert "only 2 independent episodes" in tool("compare", tmp_path, tmp_path, "--json").stderr


@needs_reference
@pytest.mark.slow
def test_it_finds_that_the_published_wheel_spins_are_rougher(tmp_path):
    published = REFERENCE / "published/flat"
    collect(tmp_path, f"scenario_file={published / 'scenarios.json'}")
    found = tool_json("compare", published / "rows.parquet", tmp_path, "--record-step-s", 0.01, "--shared-rows")
    smoother = {
        each["channel"] for each in found["findings"] if each["aspect"] == "spectrum" and each["b"] < each["a"] / 3
    }
    assert any("spindle_omega" in name for name in smoother)
    assert found["pairs"]["median_rms_difference"]["driver_steering"] < 1e-6
