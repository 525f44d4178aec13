from statistics import NormalDist

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collectors import open_dataset, simulate
from collectors.run.collection import Collection
from collectors.run.config import COLLECTORS, compose, groups
from collectors.run.distributions import Distribution
from scenarios.vehicles.wheeled.columns import TIRES
from tests.support import SHORT, collect, contents, error_line, scenario, tool, tool_json

FRICTION, PAYLOAD = "terrain.friction={uniform:[0.3,0.6]}", "scene.payload_kg={choice:[0,200,400]}"


def specs(*overrides, collector="hmmwv"):
    collection = Collection(compose(collector, overrides))
    return [spec for shard in collection.shards for spec in collection.specs(shard)]


def test_draws_follow_their_distributions_independently():
    planned = specs(
        "episodes=2000",
        "driver=ou",
        FRICTION,
        PAYLOAD,
        "scene.tire_stiffness_scale={log_uniform:[0.5,2]}",
        "scene.payload_y_m={normal:{mean:0,std:0.2,low:-0.2,high:0.6}}",
    )
    payload_kg, y_m, scale, friction = values = np.array([list(spec.drawn.values()) for spec in planned]).T
    assert np.quantile(friction, [0, 0.25, 0.5, 1]) == pytest.approx([0.3, 0.375, 0.45, 0.6], abs=0.01)
    assert np.quantile(scale, [0, 0.25, 0.5, 1]) == pytest.approx([0.5, 0.707, 1, 2], rel=0.05)
    assert [(payload_kg == each).mean() for each in (0, 200, 400)] == pytest.approx([1 / 3] * 3, abs=0.03)
    assert y_m.mean() == pytest.approx(0.2 * (NormalDist().pdf(-1) - NormalDist().pdf(3)) / 0.84, abs=0.01)
    assert len(set(y_m)) == 2000
    assert np.abs(np.corrcoef(values) - np.eye(4)).max() < 0.07


@given(st.floats(0, 1), st.lists(st.floats(1e-9, 1e9), min_size=3, max_size=3).map(sorted), st.floats(1e-9, 1e9))
def test_no_draw_leaves_its_bounds(share, bounds, std):
    low, mean, high = bounds
    for kind in (
        {"uniform": (low, high)},
        {"log_uniform": (low, high)},
        {"normal": {"mean": mean, "std": std, "low": low, "high": high}},
    ):
        assert low <= Distribution(**kind).at(share) <= high


def test_turning_one_on_changes_nothing_else():
    plain, one, two = specs(), specs(FRICTION), specs(PAYLOAD, FRICTION, "shards=1", "episodes=30")
    for bare, first, second in zip(plain, one, two, strict=False):
        assert (bare.scenario, bare.split) == (first.scenario, first.split) == (second.scenario, second.split)
        assert first.drawn["terrain.friction"] == second.drawn["terrain.friction"]
    assert one[0].drawn != specs(FRICTION, "seed=1")[0].drawn


@pytest.mark.parametrize("preset", ["mild", "wide"])
@pytest.mark.slow
def test_presets_apply_where_they_can(preset):
    def keys(*overrides, collector="hmmwv"):
        return specs(f"+randomize={preset}", *overrides, collector=collector)[0].drawn.keys()

    assert all(keys(collector=collector) for collector in COLLECTORS)
    assert keys("terrain=bumpy") - keys() == {"terrain.roughness"}
    assert keys() - keys("terrain.friction=0.5") == {"terrain.friction"}
    assert keys() - keys("terrain=crm") == {"scene.tire_stiffness_scale"}
    assert "terrain.cohesion_pa" in keys("terrain=crm")
    assert "scene.beams.young_modulus_pa" in keys("scene=fea_flashlight", collector="tabletop")


@pytest.mark.parametrize(("preset", "widest"), [("mild", 1.3), ("wide", 4)])
@pytest.mark.parametrize("soil", groups("hmmwv")["soil"])
def test_presets_vary_around_the_chosen_soil(preset, widest, soil):
    chosen = Collection(compose("hmmwv", ["terrain=crm", f"soil={soil}"])).scene_settings.terrain
    planned = specs("terrain=crm", f"soil={soil}", f"randomize={preset}", "episodes=60")
    for key in ("friction", "cohesion_pa", "density_kgpm3"):
        shares = [spec.drawn[f"terrain.{key}"] / getattr(chosen, key) for spec in planned]
        assert 1 / widest <= min(shares) < 1 < max(shares) <= widest, key


def test_presets_vary_around_a_users_option_and_their_own_presets_stay(tmp_path):
    files = {
        "terrain/ice": "_target_: terrain.Flat\nfriction: 0.09",
        "randomize/mine": "terrain.friction: {choice: [0.5]}",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / f"{name}.yaml").write_text(text)

    def drawn(preset):
        return Collection(compose("hmmwv", ["terrain=ice", f"randomize={preset}"], tmp_path)).settings["randomize"]

    assert drawn("mild")["terrain.friction"] == {"uniform": [0.07, 0.1]}
    (tmp_path / "terrain/ice.yaml").write_text("_target_: terrain.Flat\nfriction: 1.8")
    assert drawn("wide")["terrain.friction"] == {"uniform": [0.7, 2.0]}
    assert drawn("mine")["terrain.friction"] == {"choice": [0.5]}


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ("terrain.friction={uniform:[0.6,0.3]}", "low <= high"),
        ("terrain.friction={uniform:[0.5,2.5]}", "narrow the range"),
        ("terrain.friction={log_uniform:[0,1]}", "greater than 0"),
        ("terrain.friction={normal:{mean:0.5,std:0.1}}", "low is required"),
        ("terrain.friction={uniform:[0.3,0.6],choice:[1]}", "exactly one"),
        ("terrain.frction={uniform:[0.3,0.6]}", "did you mean friction"),
        ("simulation.record_step_s={choice:[0.01,0.02]}", "same in all episodes"),
        ("terrain=bumpy terrain.map_seed={choice:[1,2]}", "same in all episodes"),
        (
            "terrain=crm terrain.young_modulus_pa={uniform:[3.5e6,3.9e6]} terrain.density_kgpm3={uniform:[1550,1900]}",
            "largest stable",
        ),
    ],
)
def test_bad_distributions_are_refused_at_once(overrides, words):
    with pytest.raises(ValueError, match=words):
        specs(*overrides.split())


@pytest.mark.slow
def test_drawn_values_act_and_are_recorded(tmp_path):
    data, options = tmp_path / "data", [*SHORT, "episodes=3", FRICTION, PAYLOAD]
    collect(data, *options, "limit=1")
    collect(data, *options)
    episode = open_dataset(data)[1]
    friction, payload_kg = (episode.metadata[f"drawn_{key}"] for key in ("terrain_friction", "scene_payload_kg"))
    fixed = simulate("hmmwv", *SHORT, f"terrain.friction={friction!r}", f"scene.payload_kg={payload_kg}", number=1)
    assert fixed.table.equals(episode.table())
    assert not simulate("hmmwv", *SHORT, number=1).table.equals(episode.table())

    tool("release", data, "--out", tmp_path / "release")
    assert (
        pq.read_table(tmp_path / "release/raw/hmmwv_flat/episodes.parquet")["drawn_terrain_friction"][1].as_py()
        == friction
    )
    assert tool_json("replay", tmp_path / "release", episode.id)["largest_difference"] == 0
    before = contents(data)
    assert "randomize.scene.payload_kg" in collect(data, *options[:-1]).stderr, "a key left unset is the folder's"
    other_payloads = PAYLOAD.replace("400", "500")
    assert "randomize.scene.payload_kg" in error_line(collect(data, *options[:-1], other_payloads, status=2))
    assert contents(data) == before


def at_rest(collector, *overrides):
    return simulate(collector, *overrides, scenario=scenario(duration_s=1.0)).table.slice(50).to_pydict()


def test_a_payload_loads_the_wheels_by_the_lever_rule():
    def loads_n(*overrides):
        rows = at_rest("hmmwv", *overrides)
        return np.array([np.mean(rows[f"{tire}_force_wheel_fz_n"]) for tire in TIRES])

    added_n = loads_n("scene.payload_kg=500", "scene.payload_x_m=-1", "scene.payload_y_m=0.3") - loads_n()
    assert added_n.sum() == pytest.approx(500 * 9.81, rel=0.002)
    assert added_n @ [1.649, 1.649, -1.653, -1.653] / added_n.sum() == pytest.approx(-1, abs=0.05)
    assert added_n @ [0.91, -0.91, 0.91, -0.91] / added_n.sum() == pytest.approx(0.3, abs=0.05)


def test_the_other_physical_keys_act():
    soft, usual = (
        at_rest("hmmwv", f"scene.tire_stiffness_scale={scale}")["tire_fl_deflection_m"][-1] for scale in (0.5, 1)
    )
    assert soft == pytest.approx(2 * usual, rel=0.01)
    assert (
        at_rest("m113", "scene.payload_kg=1000", "scene.payload_x_m=-2")["pos_z_m"][-1]
        < at_rest("m113")["pos_z_m"][-1] - 0.002
    )

    def sag_rad(scale):
        table = simulate("arm", f"scene.stiffness_scale={scale}", "driver.max_steps=1").table
        return table["qcmd_1"][0].as_py() - table["q_1"][0].as_py()

    assert 0 < sag_rad(2) < 0.6 * sag_rad(1)
    rough, plain = (
        Collection(compose("hmmwv", ["terrain=bumpy", f"terrain.roughness={each}"])).scene.ground("a")
        for each in (3, 1)
    )
    assert rough.heights_m == pytest.approx(3 * plain.heights_m)


@pytest.mark.parametrize("stiffness", [0.5, 2])
@pytest.mark.parametrize("damping", [0.5, 1.5])
def test_the_arm_is_stable_at_the_extreme_gains(stiffness, damping):
    gains = f"scene.stiffness_scale={stiffness}", f"scene.damping_scale={damping}"
    table = simulate("arm", *gains, "simulation.step_size_s=0.001", "driver.max_steps=20").table
    assert max(np.abs(table[f"qd_{joint}"].to_numpy()).max() for joint in range(4)) < 5
