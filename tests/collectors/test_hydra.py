"""What people who know Hydra type."""

import pytest
import yaml

from collectors.errors import InputError
from collectors.run.collection import Collection
from collectors.run.config import compose, hydra_config, job_values
from collectors.run.config_files import Primary
from tests.support import INPUTS, error_line, python


def settings(*overrides, **where):
    return Collection(compose("hmmwv", overrides, **where)).settings


def test_an_experiment_is_the_keys_that_it_sets():
    said = python("-m", "collectors.hmmwv", "--config-dir", INPUTS / "conf", "+experiment=rough", "dry_run=true").stdout
    assert ("hmmwv_bumpy_seed0" in said, "episodes  3 " in said) == (True, True)
    assert settings("experiment=rough", "terrain=flat", config_dir=INPUTS / "conf") == settings()


def test_an_experiments_keys_count_as_typed(tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment" / "wet.yaml").write_text("# @package _global_\nterrain: {friction: 0.4}\nepisodes: 3")
    typed = settings("terrain.friction=0.4", "randomize=mild")
    assert settings("+experiment=wet", "randomize=mild", config_dir=tmp_path) == typed
    with pytest.raises(InputError, match="episodes does not go with"):
        settings("+experiment=wet", "dataset=hmmwv_flat", config_dir=tmp_path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mine", "defaults: [config, _self_, {override terrain: bumpy}]\nseed: 3"),
        ("mine", "defaults: [{terrain: bumpy}]\nseed: 3"),
        ("config", "defaults: [{override /terrain: bumpy}]\nseed: 3"),
    ],
)
def test_a_primary_config_lies_over_ours(tmp_path, name, text):
    (tmp_path / f"{name}.yaml").write_text(text)
    assert settings("driver=ou", primary=Primary(tmp_path, name)) == settings("terrain=bumpy", "seed=3", "driver=ou")


def test_a_printed_config_is_a_primary_config(tmp_path):
    printed = job_values(hydra_config("hmmwv", ["terrain=bumpy"], None)[0], [], resolve=False)
    (tmp_path / "saved.yaml").write_text(yaml.safe_dump(printed))
    scene = settings("terrain.friction=0.5", config_dir=tmp_path, primary=Primary(name="saved.yaml"))["scene"]
    assert scene == settings("terrain=bumpy", "terrain.friction=0.5")["scene"]
    flags = "--config-path", tmp_path, "--config-name", "saved", "--cfg", "job"
    assert "terrain.Bumpy" in python("-m", "collectors.hmmwv", *flags).stdout


def test_a_tilde_removes_a_key_or_a_group():
    assert settings("seed=4", "~seed", "~terrain.friction", "~randomize") == settings()
    assert settings("sensors=consumer", "~sensors.gnss")["scene"]["sensors"]["gnss"] is None


@pytest.mark.parametrize("shard", ["08", "${oc.env:TASK}", "${oc.env:UNSET,8}"])
def test_a_shard_may_be_padded_or_come_from_the_environment(shard, monkeypatch):
    monkeypatch.setenv("TASK", "008")
    config = compose("hmmwv", [f"shard={shard}", "out=${oc.env:TASK}"]).config
    assert (config.shard, config.out) == (8, "008")


@pytest.mark.parametrize(
    ("override", "said"),
    [
        ("hydra/launcher=submitit_slurm", "submit on a cluster, or jobs="),
        ("hydra.launcher.n_jobs=4", "submit on a cluster"),
        ("hydra/job_logging=disabled", "hydra/job_logging has no effect"),
        ("terrain@scene.terrain=bumpy", "another package"),
        ("+experiment=rough", "--config-dir"),
        ("~episodes", "episodes is required"),
        ("~nothing", "nothing"),
        ("shard=${oc.env:UNSET}", "UNSET"),
    ],
)
def test_what_is_left_out_is_refused_by_name(override, said):
    with pytest.raises(InputError, match=said):
        settings(override)


def test_a_flag_that_is_left_out_is_named():
    assert "--info is left out" in error_line(python("-m", "collectors.hmmwv", "--info", "defaults", status=2))
