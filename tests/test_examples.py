"""The examples run, and their models beat the baselines. They get less data than by default."""

import re

import pytest

from tests.support import ROOT, python

pytestmark = pytest.mark.slow
pytest.importorskip("torch")


def output_of(name, tmp_path, *options):
    text = python(ROOT / "examples" / f"{name}.py", "--out", tmp_path, *options).stdout
    assert (tmp_path / "score.png").is_file()
    return text


def model_and_baseline(text, measure, baseline):
    [found] = re.findall(rf"^{measure} +([\d.]+).* {baseline} ([\d.]+)", text, re.MULTILINE)
    return tuple(map(float, found))


def test_the_dynamics_model_follows_paths_and_drives_to_its_goals(tmp_path):
    text = output_of("dynamics", tmp_path, "--episodes", 120, "--epochs", 30)
    model, unchanged = model_and_baseline(text, "path_error over 5 s", "unchanged")
    assert model < unchanged / 3
    assert text.count("arrived") >= 2


def test_the_risk_model_ranks_routes(tmp_path):
    model, chance = model_and_baseline(output_of("route_risk", tmp_path, "--groups", 20), "auc unsafe", "chance")
    assert model > chance + 0.1


def test_the_contact_model_foresees_touches(tmp_path):
    model, always = model_and_baseline(
        output_of("contact", tmp_path, "--episodes", 10), "onset_f1 over 0.2 s", "always"
    )
    assert model > always + 0.1
