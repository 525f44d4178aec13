"""A resume takes the keys that it leaves unset from the folder, and never one that it sets."""

import shutil

import pytest

from collectors import open_dataset
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.run.keywords import request_of
from collectors.run.resume import resumed
from terrain import Flat
from tests.scenarios.wheeled_rigs import TIRE, edited
from tests.support import INPUTS, TOY, collect, contents, edit_json, read_json, sidecars

SITE = f"terrain=heightmap terrain.path={INPUTS / 'site.tif'}"


@pytest.fixture
def resume(tmp_path):
    def first_and_second(collector, then, now):
        first = Collection(compose(collector, [*then.split(), f"out={tmp_path / 'out'}"]))
        first.open_folder()
        return first, resumed(Collection(compose(collector, [*now.split(), f"out={tmp_path / 'out'}"])))

    return first_and_second


@pytest.mark.parametrize(
    ("collector", "then", "now"),
    [
        ("hmmwv", "terrain=rough seed=3 terrain.friction=0.5", "terrain=rough seed=3"),
        ("hmmwv", "terrain=rough driver=ou seed=3 episodes=7 shards=2 tag=mine", ""),
        ("hmmwv", "terrain=slope driver=ou physics=published", "terrain=slope"),
        ("hmmwv", "terrain=crm soil=sand resolution=fine", "jobs=1"),
        ("hmmwv", "randomize=wide sensors=survey patches=ice channels=[terrain] seed=2", "seed=2"),
        ("hmmwv", "terrain.friction={uniform:[0.3,0.6]} scene.reverse=true", "terrain.friction={uniform:[0.3,0.6]}"),
        ("hmmwv", "start.speed_mps=3 branches=2 branch_duration_s=1 episodes=3", ""),
        ("hmmwv", "dataset=hmmwv_flat dataset.shards=1 dataset.episodes_per_shard=2 seed=4", ""),
        (
            "hmmwv",
            f"scenario_file={INPUTS / 'straight.json'} randomize=mild seed=5",
            f"scenario_file={INPUTS / 'straight.json'}",
        ),
        ("hmmwv", f"{SITE} terrain.friction_path={INPUTS / 'friction_next_tile.tif'} terrain.window=[0,0,9,9]", ""),
        ("m113", f"{SITE} terrain.smoothing_m=2", SITE),
        ("wheeled", f"vehicle=sedan vehicle.file={INPUTS / 'my_car/vehicle/car.json'}", ""),
        ("arm", "engine.solver=sparse_lu driver=coverage validation_ratio=0.5", "driver=coverage"),
        ("tabletop", "scene=flashlight_coca cameras=wrist randomize=looks channels=[depth]", ""),
    ],
)
def test_it_goes_on_with_the_folders_plan_and_says_so(collector, then, now, resume, caplog):
    first, second = resume(collector, then, now)
    assert second.find_folder().manifest["fingerprint"] == first.find_folder().manifest["fingerprint"]
    assert second.settings == first.settings
    assert second.plan.shard_sizes() == first.plan.shard_sizes()
    assert second.nth_spec(0) == first.nth_spec(0)
    assert "keys that you left unset" in caplog.text


@pytest.mark.parametrize(
    ("collector", "then", "now", "key"),
    [
        ("hmmwv", "terrain.friction=0.5 seed=1", "terrain.friction=0.9", r"terrain.friction \(0.5 there, 0.9 here\);"),
        ("hmmwv", "seed=1", "seed=0", "seed"),
        ("hmmwv", "terrain=rough", "terrain=flat", "terrain._target_"),
        ("hmmwv", "driver=short", "driver=maneuvers", "name"),
        ("hmmwv", "tag=a", "tag=b", "name"),
        ("hmmwv", "physics=published", "physics=corrected", "scene.physics"),
        ("hmmwv", "terrain=crm soil=clay", "terrain=crm soil=sand", "cohesion_pa"),
        ("hmmwv", "terrain=crm", "terrain=crm resolution=fine", "spacing_m"),
        ("hmmwv", "terrain=crm", "terrain=crm under=slope", "terrain.under"),
        ("hmmwv", "", "sensors=survey", "sensors"),
        ("hmmwv", "randomize=mild", "randomize=wide", "randomize"),
        ("hmmwv", "terrain.friction={uniform:[0.3,0.5]}", "terrain.friction=0.4", "randomize.terrain.friction"),
        ("hmmwv", "channels=[terrain]", "channels=[]", "channels"),
        ("hmmwv", "", "dataset=hmmwv_flat", "dataset"),
        ("hmmwv", f"scenario_file={INPUTS / 'straight.json'}", "", "scenario_file"),
        ("hmmwv", SITE, f"terrain=heightmap terrain.path={INPUTS / 'north_up.tif'}", "sha256"),
        ("hmmwv", SITE, f"{SITE} terrain.window=[0,0,5,5]", "sha256"),
        ("wheeled", "vehicle=sedan", "vehicle=gator", "name"),
        ("tabletop", "cameras=none", "cameras=all", "cameras"),
        ("tabletop", "scene=flashlight_coca", "scene=flashlight_box", "name"),
    ],
)
def test_a_key_that_is_set_is_never_replaced(collector, then, now, key, resume):
    with pytest.raises(ValueError, match=f"other settings: .*{key}"):
        resume(collector, then, now)


def test_nor_is_an_edited_file_an_object_or_the_collector(resume, tmp_path):
    keys = f"vehicle=sedan vehicle.tire={edited(tmp_path, TIRE)}"
    resume("wheeled", keys, keys)
    edited(tmp_path, TIRE, {"Load Index": 90})
    out = {"out": tmp_path / "out"}
    for request, key in (
        (request_of("wheeled", keys.split(), None, out), "vehicle.tire"),
        (request_of("wheeled", [], None, out | {"terrain": Flat(0.4)}), "terrain.friction"),
        (request_of("m113", [], None, out), "scene._target_"),
    ):
        with pytest.raises(ValueError, match=f"other settings: .*{key}"):
            resumed(Collection(request))


def test_what_the_users_own_config_files_say_is_set(tmp_path):
    (option := tmp_path / "conf/terrain/icy.yaml").parent.mkdir(parents=True)
    option.write_text("_target_: terrain.Flat\nfriction: 0.1")
    keys = "terrain=icy", f"out={tmp_path / 'out'}"
    Collection(compose("hmmwv", keys, tmp_path / "conf")).open_folder()
    option.write_text("_target_: terrain.Flat\nfriction: 0.2")
    with pytest.raises(ValueError, match=r"terrain.friction \(0.1 there, 0.2 here"):
        resumed(Collection(compose("hmmwv", keys, tmp_path / "conf")))


def test_a_folders_plugin_is_imported_only_if_the_command_names_it(tmp_path):
    folder = Collection(compose("hmmwv", [f"out={tmp_path}"])).open_folder()
    settings = read_json(tmp_path / "dataset.json")["settings"]
    edit_json(folder.path / "dataset.json", settings=settings | {"driver": {"_target_": "download.notes.X"}})
    with pytest.raises(ValueError, match=r"driver._target_ \(download.notes.X there"):
        resumed(Collection(compose("hmmwv", [f"out={tmp_path}"])))


def test_a_field_that_a_plugin_has_gained_has_its_default(tmp_path):
    keys = "terrain._target_=tests.collectors.test_resume.Icy", f"out={tmp_path}"
    settings = Collection(compose("hmmwv", keys)).open_folder().settings
    del settings["scene"]["terrain"]["friction"]
    edit_json(tmp_path / "dataset.json", settings=settings)
    assert resumed(Collection(compose("hmmwv", keys))).find_folder()


class Icy(Flat):
    pass


def test_a_short_command_finishes_the_folder_with_its_own_rows(pristine, tmp_path):
    data = shutil.copytree(pristine, tmp_path / "data")
    for lost in sidecars(data)[::5]:
        lost.unlink()
    said = collect(data, TOY[0])
    assert "terrain._target_ (terrain.Bumpy there" in said.stderr
    assert len(open_dataset(data)) == 18
    assert contents(data, "logs") == contents(pristine, "logs")
