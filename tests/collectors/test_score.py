import csv
import io
import math

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from scipy.stats import mannwhitneyu

from collectors import open_dataset, score
from collectors.scoring.pictures import ssim
from tests.support import collect, error_line, tool, tool_json, write_scenarios
from tests.tables import file_of

PLANAR = ["vel_body_x_mps", "vel_body_y_mps", "yaw_rate_radps"]
DRIVER = ["driver_steering", "driver_throttle", "driver_braking"]
STEP_S, ROWS = 0.01, 400


def straight(gain_mps2, rows=ROWS):
    """From 2 m/s along y, at an even gain of speed, which the throttle shows."""
    speeds_mps, zeros = 2 + gain_mps2 * STEP_S * np.arange(rows), np.zeros(rows)
    pose = {"pos_x_m": zeros, "pos_y_m": STEP_S * speeds_mps.cumsum(), "yaw_rad": zeros + math.pi / 2}
    return dict.fromkeys([*PLANAR, *DRIVER], zeros) | pose | {PLANAR[0]: speeds_mps, DRIVER[1]: zeros + gain_mps2}


def perfect(states, actions):
    return actions[:, -1, 1:2] * [STEP_S, 0, 0]


@pytest.fixture
def drives(tmp_path):
    episodes = {f"drive_{number}": straight(1 + number % 2) for number in range(14)}
    labels = {"split": lambda number: "val" if number < 12 else "train"}
    labels["scenario_family"] = lambda number: ("gentle", "hard")[number % 2]
    return file_of(tmp_path / "drives.parquet", episodes, **labels)


def scored(dataset, model, **options):
    return score(dataset, model, fields=dataset.fields("tracked"), **{"start": 10, "horizons_s": [1, 2]} | options)


def test_a_model_that_never_speeds_up_has_the_closed_forms_errors(drives):
    scores = scored(drives, lambda states, actions: np.zeros_like(states[:, -1]))
    for family, gain_mps2 in (("gentle", 1), ("hard", 2)):
        steps = np.arange(1, 201)
        behind_m = gain_mps2 * STEP_S**2 * steps * (steps + 1) / 2
        distance_m = STEP_S * (2 + gain_mps2 * STEP_S * (10 + steps[1:])).sum()
        path = scores.figure("path_error", horizon_s=2, family=family)
        assert path.value == pytest.approx(np.sqrt(np.mean(behind_m**2)) / distance_m, rel=1e-4)
        assert path.baselines == pytest.approx({"unchanged": path.value, "true_states": 0}, rel=1e-4, abs=1e-9)
        one_step = scores.figure("one_step_rmse", PLANAR[0], family=family)
        assert (one_step.value, one_step.baselines["extrapolated"]) == pytest.approx((gain_mps2 * STEP_S, 0), abs=1e-6)
    low, high = (whole := scores.figure("path_error", horizon_s=2)).interval
    assert (scores.episodes, whole.units, low < whole.value < high) == (12, 12, True)


def test_a_circle_is_integrated_to_its_place_without_a_pose(tmp_path):
    turning = {name: values for name, values in straight(0).items() if name in PLANAR + DRIVER}
    dataset = file_of(tmp_path / "circle.parquet", {"a": turning | {PLANAR[2]: np.full(ROWS, 0.5)}})
    scores = scored(dataset, lambda states, actions: -states[:, -1] * [0, 0, 1], split="all")
    times_s = STEP_S * np.arange(1, 201)
    gaps_m = np.hypot(2 * times_s - 4 * np.sin(times_s / 2), 4 - 4 * np.cos(times_s / 2))
    assert scores.figure("path_rmse_m", horizon_s=2).value == pytest.approx(np.sqrt(np.mean(gaps_m**2)), rel=0.01)
    assert scores.figure("yaw_rmse_rad", horizon_s=2).value == pytest.approx(np.sqrt(np.mean(times_s**2)) / 2)
    assert scores.figure("path_error", horizon_s=2).interval is None


def test_a_model_sees_its_context_and_then_only_its_own_states(drives):
    def drifting(states, actions):
        assert states.shape[1:] == actions.shape[1:] == (5, 3)
        change = states[:, -1] - states[:, -2] + np.array([0, 0.001, 0])
        states[:] = np.nan
        return change

    drift = scored(drives, drifting, context=5, stride=150).figure("rmse", PLANAR[1], horizon_s=1)
    steps = np.concatenate([np.arange(1, 101)] * 2 + [np.arange(1, 90)])  # the third is cut short
    assert drift.value == pytest.approx(np.sqrt(np.mean((0.001 * steps * (steps + 1) / 2) ** 2)), rel=1e-3)
    assert scored(drives, perfect).figure("path_error", horizon_s=2).value < 1e-4


def test_a_model_that_diverges_in_one_family_has_no_figure_there_or_overall(drives, tmp_path):
    scores = scored(drives, lambda states, actions: np.where(actions[:, -1, 1:2] > 1, 1e30 * states[:, -1], 0))
    values = [scores.figure("path_error", horizon_s=1, family=each).value for each in (None, "hard", "gentle")]
    assert (scores.diverged, values[:2], values[2] > 0) == (6, [None, None], True)
    assert "In 6 the model diverged" in str(scores)
    scores.plot(tmp_path / "plot.png")


def test_intervals_cover_the_truth_about_19_times_in_20(tmp_path):
    rng, covered = np.random.default_rng(0), 0
    dataset = file_of(
        tmp_path / "still.parquet", {f"e{number}": {"x": np.zeros(4)} for number in range(40)}, split="val"
    )
    places = {"episode_id": np.repeat(dataset.ids, 3), "start": np.tile([0, 1, 2], 40), "step": np.ones(120, int)}
    for _ in range(60):  # An episode's errors are all alike, so only episodes are independent.
        low, high = (
            score(dataset, places | {"x": rng.uniform(0, 3**0.5, 40).repeat(3)}).figure("one_step_rmse", "x").interval
        )
        covered += low < 1 < high
    assert 52 <= covered < 60


def rollout_rows(drives):
    """One step from each row, and one rollout that runs past the end."""
    for episode in drives:
        speeds_mps = episode.numpy(PLANAR[:1])[:, 0].tolist()
        for start, step in [*((start, 1) for start in range(11, ROWS)), *((10, step) for step in range(1, 451))]:
            yield {"episode_id": episode.id, "start": start, "step": step} | dict(
                zip(PLANAR, [speeds_mps[start], 0, 0], strict=True)
            )


@pytest.mark.parametrize("form", ["parquet", "csv", "excel"])
def test_a_file_of_predictions_scores_as_its_model_does(drives, tmp_path, form):
    rows = list(rollout_rows(drives))
    np.random.default_rng(0).shuffle(rows)
    path = tmp_path / f"mine.{'parquet' if form == 'parquet' else 'csv'}"
    if form == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    else:
        writer = csv.writer(text := io.StringIO(), delimiter=";" if form == "excel" else ",")
        writer.writerows(
            [["", *map(str.title, rows[0])], *([number, *row.values()] for number, row in enumerate(rows))]
        )
        path.write_text(text.getvalue().replace(".", "," if form == "excel" else "."), "utf-8-sig")
    result = tool("score", drives.path, path, "--json")
    assert "has 2 episodes that are not scored here" in result.stderr
    expected = scored(drives, lambda states, actions: np.zeros_like(states[:, -1])).figures
    found = tool_json("score", drives.path, path)["figures"]
    assert [(each["measure"], each["horizon_s"]) for each in found] == [
        (each.measure, each.horizon_s) for each in expected
    ]
    assert [each["value"] for each in found] == pytest.approx([each.value for each in expected], rel=1e-4, abs=1e-6)
    assert Image.open(tmp_path / "mine_score.png").width > 1000


def off_by(drives, offsets, steps_of):
    """One rollout from row 10 of each `val` episode."""
    tables = []
    for number, episode in enumerate(drives.filter(split="val")):
        steps = np.array(steps_of(number))
        values = episode.numpy(list(offsets))[10 + steps] + list(offsets.values())
        places = {"episode_id": [episode.id] * len(steps), "start": np.full(len(steps), 10), "step": steps}
        tables.append(pa.table(places | dict(zip(offsets, values.T, strict=True))))
    return pa.concat_tables(tables)


def test_rollouts_that_stop_early_are_counted_aloud(drives):
    scores = score(
        drives, off_by(drives, {"pos_x_m": 1, "pos_y_m": 0}, lambda number: range(1, 151 if number < 5 else 201))
    )
    assert scores.as_json()["stopped"] == [{"horizon_s": 2, "rollouts": 5}]
    assert "5 rollouts stop before 2 s" in str(scores).splitlines()[1]
    assert [scores.figure("path_error", horizon_s=each).units for each in (1, 2)] == [12, 7]


def test_skipped_steps_give_the_horizons_that_they_reach_over_the_whole_distance(drives):
    offsets = {"pos_x_m": 1, "pos_y_m": 0, "yaw_rad": 0.3}
    sparse = score(drives, off_by(drives, offsets, lambda _: [80, 160, 240]))
    dense = score(drives, off_by(drives, offsets, lambda _: range(1, 241)), horizons_s=[0.8, 1.6])
    assert {each.horizon_s for each in sparse.figures} == {0.8, 1.6}
    for horizon_s in (0.8, 1.6):
        found, expected = (each.figure("path_error", horizon_s=horizon_s).value for each in (sparse, dense))
        assert (found, sparse.figure("yaw_rmse_rad", horizon_s=horizon_s).value) == pytest.approx((expected, 0.3))


def test_true_places_beside_predicted_velocities_do_not_flatter_the_path(drives):
    wrong = dict(zip(PLANAR, [0.5, 0, 0], strict=True))
    alone, beside = (
        score(drives, off_by(drives, offsets, lambda _: range(1, 101))).figure("path_error", horizon_s=1)
        for offsets in (wrong, wrong | {"pos_x_m": 0, "pos_y_m": 0})
    )
    assert alone == beside
    assert alone.value > 0.05


def test_episodes_that_end_before_the_start_are_counted_aloud(tmp_path, caplog):
    dataset = file_of(tmp_path / "two.parquet", {"long": straight(1), "short": straight(1, rows=100)})
    assert score(dataset, perfect, fields="tracked", split="all").episodes == 1
    assert "1 episodes end before row 128" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("episode_id,start,step,vel_body_x\ndrive_0,0,1,2", "did you mean vel_body_x_mps?"),
        ("episode_id,step,pos_x_m\ndrive_0,1,2", "no column start"),
        ("episode_id,start,step\ndrive_0,0,1", "predicts nothing"),
        ("episode_id,start,step,pos_x_m\ndrive_0,0,0,2", "step counts rows"),
        ("episode_id,start,step,pos_x_m\ndrive_0,1.27,1,2", "start counts rows"),
        ("episode_id,start,step,pos_x_m\ndrive_0,400,1,2", "of 400 rows"),
        ("episode_id,start,step,pos_x_m\ndrive_0,399,1,2", "no prediction lies within"),
        ("episode_id,start,step,pos_x_m\ndrive_0,0,1,2\ndrive_0,0,1,3", "twice; keep one"),
        ("episode_id,start,step,pos_x_m\ndrive_0,0,1,tensor(2)", "line 2: 'tensor(2)' is not a number"),
        ("episode_id,start,step,pos_x_m\ndrive_99,0,1,2", "has the episode drive_99"),
        ("episode_id,start,step,pos_x_m\ndrive_13,0,1,2", "has no val episode"),
        ("episode_id,risk\ndrive_0,0.3", "has no route to rank"),
        ("episode_id,start,step,pos_x_m\ndrive_0,0,100,2\ndrive_0,0,300,2", "from row 0 leaves out steps"),
        ("Run 3,,\nepisode_id,risk\ndrive_0,0.3", "remove any title"),
        ("sep=;\nepisode_id;risk\ndrive_0;0,3", "remove any title"),
        ("", "cannot parse"),
    ],
)
def test_bad_predictions_get_one_line_and_no_plot(drives, tmp_path, text, message):
    (tmp_path / "mine.csv").write_text(text)
    assert message in error_line(tool("score", drives.path, tmp_path / "mine.csv", status=2))
    assert not list(tmp_path.glob("*.png"))


def test_the_plot_cannot_overwrite_data(drives):
    assert "ends in .png" in error_line(tool("score", drives.path, "mine.csv", "--plot", drives.path, status=2))


def test_the_arms_path_is_its_hands(tmp_path):
    collect(tmp_path, "+dataset=arm", "shard=0", "limit=5", "jobs=1", collector="arm")
    episode = (dataset := open_dataset(tmp_path))[1]
    scores = score(
        dataset.filter(where=episode.__eq__), lambda states, _: 0 * states[:, -1], split="all", horizons_s=[1]
    )
    hand_m = episode.numpy([f"ee_base_{axis}" for axis in "xyz"])[15:66]
    error_m = np.sqrt(np.mean(np.sum((hand_m[1:] - hand_m[0]) ** 2, axis=1)))
    assert scores.figure("path_rmse_m", horizon_s=1).value == pytest.approx(error_m, rel=1e-3)
    pq.write_table(episode.table(), bare := tmp_path / "bare.parquet")
    again = score(open_dataset(bare, kind="arm"), lambda states, _: 0 * states[:, -1], split="all", horizons_s=[1])
    assert again.figure("path_rmse_m", horizon_s=1).value == pytest.approx(error_m, rel=1e-3)
    with pytest.raises(ValueError, match="or the kind of a bare file"):
        open_dataset(bare).fields()
    with pytest.raises(ValueError, match="is of the kind arm, not m113"):
        open_dataset(tmp_path, kind="m113")


@pytest.mark.parametrize("noise", [3, 40, 250])
def test_ssim_is_scikit_images(noise):
    metrics, rng = pytest.importorskip("skimage.metrics"), np.random.default_rng(noise)
    first = np.uint8(np.indices((40, 52, 3)).sum(axis=0) * 2 + rng.integers(40, size=(40, 52, 3)))
    second = np.uint8((first + rng.normal(0, noise, first.shape)).clip(0, 255))
    wang = {"gaussian_weights": True, "use_sample_covariance": False, "channel_axis": 2, "data_range": 255}
    assert ssim(first, second) == pytest.approx(metrics.structural_similarity(first, second, **wang), abs=1e-9)


@pytest.fixture(scope="module")
def table_top(tmp_path_factory):
    out = tmp_path_factory.mktemp("tabletop")
    keys = "driver=seek", "driver.frames_range=[240,240]", "cameras.size_px=32", "episodes=1", "jobs=1"
    collect(out, *keys, collector="tabletop")
    return open_dataset(out)


@pytest.mark.slow
def test_the_tabletops_measures_of_a_model_that_is_off_by_known_amounts(table_top, tmp_path):
    episode, starts, rows = table_top[0], iter(range(15, 235, 20)), []
    names = [*(f"q_{joint}" for joint in range(4)), *(f"wrist_force_{axis}_n" for axis in "xyz"), "contact_mode"]
    true = dict(zip([*names, "contact_onset"], episode.numpy([*names, "contact_onset"]).T, strict=True))

    def model(past, actions):
        start = next(starts)
        assert (past["ego"].shape, past["objects"]["position_m"].shape[::2], actions.shape) == (
            (2, 32, 32, 3),
            (2, 3),
            (20, 3),
        )
        assert past["q_0"].tolist() == true["q_0"][[start - 5, start]].tolist()
        wanted = np.arange(start + 5, start + 21, 5).clip(max=239)
        found = {name: true[name][wanted] + off for name, off in zip(names, [0.02, 0, 0, 0, 3, 4, 0, 0], strict=True)}
        found["contact_onset"] = [0.1 + 0.8 * true["contact_onset"][row - 4 : row + 1].max() for row in wanted]
        pictures = np.stack([episode.picture("ego", row) ^ 8 for row in wanted])
        for number, picture in enumerate(pictures):
            Image.fromarray(picture).save(tmp_path / f"{start}_{number}.png")
            place = {"episode_id": episode.id, "start": start, "step": 5 + 5 * number, "ego": f"{start}_{number}.png"}
            rows.append(place | {name: float(values[number]) for name, values in found.items()})
        return found | {"ego": pictures}

    scores = score(table_top, model, split="all", horizons_s=[0.8], frame_skip=5, context=2)
    expected = {"joint_rmse_rad": 0.01, "force_rmse_n": 5, "onset_f1": 1, "mode_f1": 1}
    assert {name: scores.figure(name, horizon_s=0.8).value for name in expected} == pytest.approx(expected, rel=1e-4)
    assert scores.figure("psnr_db", "ego", horizon_s=0.8).value == pytest.approx(20 * math.log10(255 / 8))
    touches = sum(row["contact_onset"] > 0.5 for row in rows)
    assert scores.figure("onset_f1", horizon_s=0.8).baselines["always"] == pytest.approx(2 * touches / (touches + 44))
    assert 0 < scores.figure("mode_f1", horizon_s=0.8).baselines["no_contact"] < 0.5
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "mine.parquet")
    found = tool_json("score", table_top.path, tmp_path / "mine.parquet", "--split", "all", "--horizons-s", "0.8")
    assert {each["measure"]: each["value"] for each in found["figures"]} == pytest.approx(
        {each.measure: each.value for each in scores.figures}
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"contact_onset": [-2.0]}, "not a logit"),
        ({"contact_mode": [0.7]}, "the likeliest one"),
        ({"ego": np.zeros((1, 32, 32, 3))}, "make it uint8"),
        ({"q_0": [0, 0]}, "give 1 frames"),
        ({"q0": [0]}, "did you mean q_0"),
    ],
)
def test_a_tabletop_models_slips_are_named(table_top, given, message):
    with pytest.raises(ValueError, match=message):
        score(table_top, lambda past, actions: given, split="all", horizons_s=[0.04])


def test_risk_is_ranked_as_mann_and_whitney_do_and_chooses_within_groups(tmp_path):
    def route(group, speed_mps):
        """In 4 s, only the faster ones arrive."""
        waypoints = [[0, 0, speed_mps], [7 + group / 2, 0, speed_mps]]
        return {
            "name": f"to_{group}_at_{speed_mps}",
            "duration_s": 4,
            "warmup_s": 0,
            "driver": {"route": {"waypoints": waypoints}},
        }

    routes = [route(group, speed_mps) | {"family": "straight"} for group in range(6) for speed_mps in (1, 4, 5)]
    collect(tmp_path / "data", f"scenario_file={write_scenarios(tmp_path / 'routes.json', *routes)}", "jobs=1")
    dataset = open_dataset(tmp_path / "data")
    missed = np.array([each.end_reason != "goal" for each in dataset])
    assert missed.tolist() == [True, False, False] * 6
    risks = 1e-12 * np.array([[0.9, 0.1, 0.2]] * 4 + [[0.2, 0.3, 0.1], [0.0, 0.5, 0.0]]).ravel()
    scores = score(dataset, {"episode_id": dataset.ids, "risk": risks}, split="all")
    area = scores.figure("auc", "missed")
    assert area.value == pytest.approx(mannwhitneyu(risks[missed], risks[~missed]).statistic / 72)
    assert (area.units, area.baselines) == (6, {"chance": 0.5, "longer": 0.5, "slower": 1})
    assert scores.figure("auc_within_group", "missed").value == pytest.approx(9.5 / 12)
    chosen = scores.figure("chosen_fails", "missed")
    assert (chosen.value, chosen.baselines["chance"], chosen.baselines["best"]) == pytest.approx((0.5 / 6, 1 / 3, 0))
    by_id = dict(zip(dataset.ids, risks, strict=True))
    assert score(dataset, lambda episode: by_id[episode.id], task="risk", split="all") == scores
    scores.plot(tmp_path / "risk.svg")
