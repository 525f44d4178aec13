"""Hydra's flags, the user's own files in the working folder, and the Python API."""

import json

import hydra
import pytest
import yaml

import collectors
from collectors.run.collection import Collection
from collectors.run.config import COLLECTORS, compose
from collectors.run.sweep import sweep
from tests.support import (
    SHORT,
    TOY,
    collect,
    contents,
    edit_json,
    environment,
    error_line,
    python,
    scenario,
)

# As an installed copy, without the editable install's hook, which would always win.
UNHOOKED = "import sys; sys.meta_path[:] = [each for each in sys.meta_path if 'ScikitBuild' not in type(each).__name__]"


@pytest.mark.slow
def test_multirun_gives_what_separate_runs_give(tmp_path):
    python("-m", "collectors.hmmwv", "--multirun", "seed=1,2", *TOY, "episodes=2", cwd=tmp_path)
    collect(tmp_path / "single", "seed=2", *TOY, "episodes=2")
    assert {path.name for path in (tmp_path / "datasets").iterdir()} == {"hmmwv_flat_seed1", "hmmwv_flat_seed2"}
    assert contents(tmp_path / "datasets/hmmwv_flat_seed2") == contents(tmp_path / "single")


@pytest.mark.parametrize(
    ("overrides", "folders"),
    [
        ("seed=range(1,3) out=a", ["a/seed=1", "a/seed=2"]),
        ("seed=1,2 out=a/${seed}", ["a/1", "a/2"]),
        (
            "terrain=glob([flat,bumpy]) driver.bands=[low,fast]",
            ["datasets/hmmwv_bumpy_seed0", "datasets/hmmwv_flat_seed0"],
        ),
        ("+terrain.friction=0.5,0.7", [f"datasets/hmmwv_flat_seed0/terrain.friction={each}" for each in (0.5, 0.7)]),
    ],
)
def test_each_job_of_a_sweep_has_its_own_folder(overrides, folders):
    assert [str(collection.out) for _, collection in sweep("hmmwv", overrides.split(), None)] == folders


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("seed=1,2", "add --multirun"),
        ("-m terrain.friction=0.5,9", "terrain.friction=9"),
        ("-m seed=1,1", "twice"),
        ("--mutlirun", "--help"),
    ],
)
def test_a_bad_sweep_writes_nothing(tmp_path, arguments, words):
    assert words in error_line(python("-m", "collectors.hmmwv", *arguments.split(), cwd=tmp_path, status=2))
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_cfg_prints_the_config_and_runs_nothing(tmp_path):
    def shown(*flags):
        return yaml.safe_load(
            python("-m", "collectors.hmmwv", "+terrain=heightmap", "seed=3", *flags, cwd=tmp_path).stdout
        )

    config = shown("--cfg", "job")
    assert (config["seed"], config["terrain"]["path"], config["scene"]["terrain"]) == (3, "???", "${terrain}")
    assert (
        shown("terrain.path=a.png", "terrain.length_m=9", "--cfg", "job", "--resolve", "-p", "scene")["terrain"][
            "length_m"
        ]
        == 9
    )
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_files_named_like_our_packages(tmp_path):
    (site := tmp_path / "site").mkdir()
    (site / "sitecustomize.py").write_text(UNHOOKED)
    (work := tmp_path / "work").mkdir()
    for name in ("drivers.py", "terrain/__init__.py", "scenarios/mine.json", "conf/config.yaml"):
        (work / name).parent.mkdir(exist_ok=True)
        (work / name).write_text("raise SystemExit('yours ran')")
    options = {"cwd": work, "env": environment(site)}
    assert "Wrote 1 episodes" in collect("data", *SHORT, "episodes=1", **options).stdout
    assert "own package" in error_line(collect("other", "driver._target_=drivers.Mine", status=2, **options))
    program = "try:\n import collectors\nexcept ImportError as error:\n print(error)"
    assert f"{work / 'drivers.py'} hides" in python("-c", program, **options).stdout


@pytest.mark.parametrize("collector", COLLECTORS)
@pytest.mark.slow
def test_a_resolved_config_is_a_scenario_file(collector, tmp_path):
    brief = {"arm": ["driver.max_steps=3"], "tabletop": ["driver.frames_range=[2,2]", "driver.settling_frames=0"]}
    blind = ["cameras=none"] * (collector == "tabletop")
    brief = brief.get(collector, ["driver=ou", "driver.duration_s=3"])
    first = collectors.collect(collector, *brief, *blind, episodes=1, out=tmp_path / "data ü")
    again = collectors.simulate(
        collector, *blind, scenario_file=first.path / "shard_000/collector_config.resolved.json"
    )
    assert again.table.equals(first[0].table())


def test_a_published_config_gives_its_scenarios_and_warns_of_its_terrain(tmp_path, caplog):
    config = {"dataset_name": "x", "terrain": {"type": "rigid_heightmap"}, "scenario_generator": {"seed": 1}}
    (path := tmp_path / "collector_config.resolved.json").write_text(json.dumps(config))
    with pytest.raises(ValueError, match="scenario_generator and no scenarios"):
        Collection(compose("hmmwv", [f"scenario_file={path}"]))
    edit_json(path, scenarios=[scenario("b10_s000_turn_00001")])
    assert Collection(compose("hmmwv", [f"scenario_file={path}"])).plan.episode_ids(0) == ["b10_s000_turn_00001"]
    assert "rigid_heightmap terrain and this run is on rigid" in caplog.text


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ("episodes=10000001", "10000000"),
        ("dataset=hmmwv_flat dataset.shards=1000000000000", "100,000 shards"),
        ("driver=ou driver.duration_s=3601", "3600"),
        ("driver=ou driver.duration_s=3600 simulation.step_size_s=1e-5", "the limits are 20,000,000"),
    ],
)
def test_sizes_beyond_the_limits_are_refused(overrides, words):
    with pytest.raises(ValueError, match=words):
        Collection(compose("hmmwv", overrides.split()))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("hmmwv vehicle.tire=mine.json", "vehicle.tire has no effect .* or run collectors.wheeled"),
        ("tabletop engine.solver=direct", "engine.solver has no effect"),
        ("tabletop dataset.frames=200", "no dataset; choose one with dataset=NAME"),
        ("wheeled dataset.shards=2", "leave dataset out"),
        ("hmmwv driver._target_=terrain.Flat", "no driver"),
        ("hmmwv scene=3", "scene=3: should be"),
    ],
)
def test_keys_of_a_part_that_the_run_lacks_are_refused(command, words):
    collector, *overrides = command.split()
    with pytest.raises(ValueError, match=words):
        Collection(compose(collector, overrides))


def test_a_config_that_was_saved_resolved_runs_and_says_where_its_engine_is(tmp_path):
    (tmp_path / "experiment").mkdir()
    resolved = python("-m", "collectors.hmmwv", "engine.solver=direct", "--cfg", "job", "--resolve").stdout
    (tmp_path / "experiment/saved.yaml").write_text(f"# @package _global_\n{resolved}")

    def solver(*overrides):
        return compose("hmmwv", ["+experiment=saved", *overrides], tmp_path).config.scene["engine"]["solver"]

    assert (solver(), solver("scene.engine.solver=compiled")) == ("direct", "compiled")
    with pytest.raises(ValueError, match=r"write scene\.engine\.solver"):
        solver("engine.solver=compiled")
    assert compose("hmmwv", ["engine.solver=direct", "scene.engine=${..engine}"]).config.scene["engine"]["solver"] == (
        "direct"
    )


def test_the_api_works_inside_a_hydra_program(tmp_path):
    (tmp_path / "theirs.yaml").write_text("rate: 3")
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert collectors.simulate("hmmwv", scenario=scenario()).metadata["rows"] == 101
        assert hydra.compose("theirs").rate == 3
