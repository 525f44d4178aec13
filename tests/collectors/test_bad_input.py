import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from collectors.errors import InputError
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.run.scenario_file import read_scenarios
from scenarios import Core, Simulation
from scenarios.vehicles.wheeled.settings import Hmmwv
from terrain import Flat
from tests.support import collect, constant, error_line, linear, scenario, write_scenarios

SCENE = Hmmwv(Flat(), Core(), Simulation(0.001, 0.01, 0.01)).composed()
HEIGHTMAP = "+terrain=heightmap terrain.length_m=100 terrain.height_min_m=0 terrain.height_max_m=1"


@pytest.mark.parametrize(
    ("overrides", "named"),
    [
        ("episods=3", "unknown key episods; did you mean episodes?"),
        ("episodes=-1", "episodes=-1"),
        ("shards=2 shard=2", "shard=2 is out of range"),
        ("simulation.record_step_s=0.0125", "record_step_s=0.0125 is no whole multiple"),
        ("simulation.step_size_s=0.01", "simulation.step_size_s=0.01 is too large"),
        (f"{HEIGHTMAP} terrain.path=broken.png", "cannot read broken.png"),
        ("scenario_file=unsorted.json", "sort the points"),
    ],
)
def test_the_command_says_one_line_and_writes_nothing(tmp_path, overrides, named):
    (tmp_path / "broken.png").write_text("not an image")
    write_scenarios(tmp_path / "unsorted.json", scenario(steering=linear((1, 0), (0, 1))))
    result = collect("out", "plan_file=plan.jsonl", *overrides.split(), cwd=tmp_path, status=2)
    assert named in error_line(result)
    assert {path.name for path in tmp_path.iterdir()} == {"broken.png", "unsorted.json"}


@pytest.mark.parametrize(
    ("overrides", "named"),
    [
        ("+colour=red", "unknown key colour"),
        ("terrain.frction=0.5", "unknown key terrain.frction; did you mean friction?"),
        ("+driver=ou driver.pedal.sd=1", "driver.pedal.sd"),
        ("terrain=bumpi", "did you mean bumpy?"),
        ("episodes", "key=value"),
        ("episodes=2.5", "episodes=2.5"),
        ("episodes=true", "episodes=True"),
        ("episodes=[1", "episodes"),
        ("seed=1,2", "seed"),
        ("seed=-1", "seed=-1"),
        ("seed=${nothing}", "seed"),
        ("jobs=0", "jobs=0"),
        ("limit=0", "limit=0"),
        ("out=", "out="),
        ("episodes=2 shards=3", "shards=3"),
        ("terrain.friction=0", "terrain.friction=0"),
        ("terrain.friction=nan", "terrain.friction=nan"),
        ("simulation.step_size_s=0", "simulation.step_size_s=0"),
        ("simulation.record_step_s=0.0001", "no whole multiple"),
        ("simulation=3", "simulation"),
        ("engine.solver=magic", "engine.solver='magic'"),
        ("engine=chrono_vehicle terrain.friction=1.5", "terrain.friction=1.5"),
        ("+terrain=bumpy terrain.height_min_m=1", "height_min_m=1"),
        ("+terrain=heightmap", "terrain.path is required"),
        (f"{HEIGHTMAP} terrain.path=nowhere.png", "nowhere.png does not exist"),
        ("driver.duration_s_range=[3,4]", "duration_s_range"),
        ("driver.duration_s_range=[9,8]", "duration_s_range"),
        ("driver.families.donut=1", "donut"),
        ("+dataset=hmmwv_flat episodes=5", "episodes does not go with dataset=hmmwv_flat"),
        ("+dataset=hmmwv_flat +terrain=bumpy", "terrain does not go with"),
        ("scenario_file=a.json +driver=ou", "driver does not go with scenario_file"),
        ("scenario_file=nowhere.json", "scenario_file=nowhere.json"),
        ("terrain._target_=os.system", "should be a dataclass derived from"),
        ("terrain._target_=no.such.Thing", "cannot import terrain._target_"),
    ],
)
def test_bad_keys_are_named(overrides, named):
    with pytest.raises(InputError) as refusal:
        Collection(compose("hmmwv", overrides.split()))
    assert named in str(refusal.value)


@pytest.mark.parametrize(
    ("collector", "overrides", "named"),
    [
        ("hmmwv", "+dataset=tracked", "there is no dataset=tracked"),
        ("hmmwv", "engine=chrono_vehicle scene.exact_joints=true", "exact_joints"),
        ("hmmwv", "engine=chrono_vehicle physics=corrected", "physics=corrected"),
        ("hmmwv", "terrain=crm terrain.model_version=2", "computes version 4 only"),
        ("m113", "+dataset=tracked +terrain=bumpy", "terrain does not go with"),
        ("hmmwv", "+dataset=traverse terrain=flat", "terrain does not go with"),
        ("m113", "engine=chrono_vehicle physics=corrected", "is the published one"),
        ("m113", "simulation.step_size_s=0.01", "too large"),
        ("m113", "scene.skid=wet", "scene.skid='wet'"),
        ("m113", "engine=chrono_vehicle scene.skid=coulomb", "band track"),
        ("arm", "+terrain=bumpy", "terrain has no effect"),
        ("arm", "terrain.friction=0.5", "terrain.friction has no effect"),
        ("arm", "engine=chrono_vehicle", "there is no engine=chrono_vehicle"),
        ("arm", "simulation.step_size_s=0.002", "too large"),
        ("arm", "simulation.record_step_s=0.01", "one control step"),
    ],
)
def test_keys_that_a_collector_cannot_honour_are_refused(collector, overrides, named):
    with pytest.raises(InputError) as refusal:
        Collection(compose(collector, overrides.split()))
    assert named in str(refusal.value)


@pytest.mark.parametrize("path", ["my data/run (1), ü", "2026", "it's", "a=b", "back\\", "$HOME/x"])
def test_paths_need_no_hydra_quoting(path):
    assert compose("hmmwv", [f"out={path}"]).config.out == path


@pytest.mark.parametrize(
    ("scenarios", "named"),
    [
        ([], "no scenarios"),
        ([scenario("a"), scenario("a")], "duplicate name 'a'"),
        ([scenario("a"), scenario("A")], "duplicate name 'A'"),
        ([scenario("\u00fc"), scenario("u\u0308")], "duplicate name"),
        *(([scenario(name)], "cannot be a file name") for name in ("../x", "a/b", "a\\b", ".a", "", "a\n", "a" * 300)),
        ([scenario(7)], "has no name"),
        ([scenario(warmup_s=1.0)], "less than duration_s"),
        ([scenario(duration_s=1e9)], "duration_s"),
        ([scenario(duration_s=0.0009, warmup_s=0.0001)], "too short"),
        ([scenario(steering=constant(float("nan")))], "finite"),
        ([scenario(steering=constant(True))], "should be a number"),
        ([scenario(steering={"kind": "square"})], "no kind 'square'"),
        ([scenario(steering={"kind": "sine", "amplitude": 1})], "frequency_hz is required"),
        ([scenario(steering=linear())], "points"),
        ([scenario(brakes=constant(1))], "driver.brakes is an unknown key"),
        ([scenario(pedal=constant(1), braking=constant(1))], "either pedal"),
    ],
)
def test_bad_scenarios_are_named(tmp_path, scenarios, named):
    with pytest.raises(InputError) as refusal:
        read_scenarios(write_scenarios(tmp_path / "mine.json", *scenarios), SCENE)
    assert "mine.json" in str(refusal.value)
    assert named in str(refusal.value)


@pytest.mark.parametrize("suffix", [".json", ".yaml"])
def test_a_repeated_key_is_refused(tmp_path, suffix):
    (path := tmp_path / f"mine{suffix}").write_text('{"scenarios": [{"name": "a", "name": "b"}]}')
    with pytest.raises(InputError, match=r'name appears twice|duplicate key "name"'):
        read_scenarios(path, SCENE)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("suffix", "dump"), [(".JSON", json.dumps), (".yml", yaml.safe_dump)])
def test_scenario_files_read_the_same_however_they_were_saved(tmp_path, suffix, dump, encoding):
    one = scenario("Kurve ü", throttle=constant(0.001))
    text = dump({"scenarios": [one]}, indent=2).replace("0.001", "1e-3").replace("\n", "\r\n")
    (path := tmp_path / f"mine{suffix}").write_bytes(text.encode(encoding))
    assert read_scenarios(path, SCENE) == [one | {"family": "Kurve ü"}]


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["kind", "value", "points"]), inner),
)


@given(st.sampled_from(["name", "family", "duration_s", "warmup_s", "driver", "steering"]), ANY_JSON)
def test_any_value_anywhere_is_usable_or_refused(tmp_path_factory, key, value):
    path = write_scenarios(tmp_path_factory.mktemp("any") / "mine.json", scenario(**{key: value}))
    try:
        [checked] = read_scenarios(path, SCENE)
    except InputError:
        return
    assert SCENE.planned_rows(checked) > 0
    assert SCENE.checked_scenario(json.loads(json.dumps(checked, allow_nan=False))) == checked
