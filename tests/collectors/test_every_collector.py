"""What holds for every collector, and that every tool works on its data."""

import numpy as np
import pytest

from collectors import open_dataset
from collectors.run.config import COLLECTORS
from tests.support import ROOT, collect, contents, python, read_json, tool, tool_json

# Overrides, the number of columns, and the state columns of the scene's cache.
CASES = {
    "hmmwv": (["+terrain=bumpy", "terrain.map_count=2", "+driver=ou", "driver.duration_s=8"], 105, 7),
    "wheeled": (["vehicle=gator", "+terrain=bumpy", "terrain.map_count=2", "driver.duration_s=4"], 105, 7),
    "m113": (["+terrain=bumpy", "terrain.map_count=2", "+driver=ou", "driver.duration_s=8"], 42, 3),
    "arm": (["+driver=coverage"], 47, 8),
    "tabletop": (["+cameras=none", "driver.frames_range=[20,30]", "driver.settling_frames=2"], 49, 8),
}


@pytest.mark.slow
@pytest.mark.parametrize("collector", COLLECTORS)
def test_from_collecting_to_a_cache(collector, tmp_path):
    overrides, columns, states = CASES[collector]
    data, release = tmp_path / "data", tmp_path / "release"
    collect(data, *overrides, "episodes=8", "seed=5", collector=collector)
    dataset = open_dataset(data)
    numbers = [field.name for field in dataset[0].table().schema if str(field.type) == "float"]
    rows = np.concatenate([episode.numpy(numbers) for episode in dataset])
    assert len(dataset.columns) == columns
    assert {name for name, spread in zip(numbers, np.ptp(rows, axis=0), strict=True) if not spread} <= {
        "contact_force_n"
    }

    tool("release", data, "--out", release)
    for source in (data, release):
        assert tool_json("verify", source)["ok"]
        tool("cache", source, "--out", tmp_path / f"{source.name}_cache")
    assert contents(tmp_path / "data_cache", "metadata.json") == contents(tmp_path / "release_cache", "metadata.json")
    assert len(read_json(tmp_path / "data_cache/metadata.json")["state_fields"]) == states
    assert tool_json("replay", release, dataset[7].id)["largest_difference"] == 0
    tool("report", release, "--out", tmp_path / "report.html")
    assert "Paths" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("collector", COLLECTORS)
def test_help_lists_the_groups_and_keys(collector):
    shown = python("-m", f"collectors.{collector}", "--help").stdout
    assert all(
        word in shown for word in ("vehicle=" if collector == "wheeled" else "dataset=", "driver=", "scenario_file")
    )


def test_format_version_1_still_opens():
    """These files were written by the first release. Never regenerate them."""
    for name in ("dataset", "release"):
        path = ROOT / "tests" / "format_1" / name
        assert tool_json("verify", path)["ok"]
        [episode] = open_dataset(path)
        assert (episode.id, episode.rows, episode.metadata["format_version"]) == ("arm_seed0_000000", 3, 1)
        assert episode.numpy(["time_s"])[:, 0].tolist() == [0.5, 0.52, 0.54]
