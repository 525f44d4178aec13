"""How far our rows stand in for the published ones. It needs the reference data."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

from benchmarks.measure import print_header, print_row
from collectors import collect, compare, open_dataset, score
from collectors.read.dataset import Dataset
from examples import dynamics

_REFERENCE = Path(__file__).parents[2] / "shared" / "reference"
_KINDS = {
    "forward speed": "body_x",
    "side speed": "body_y_mps",
    "yaw rate": "yaw_rate",
    "tire loads": "fz_n",
    "wheel spins": "omega",
}
_SETTINGS = {"flat": [], "bumpy": ["terrain=bumpy"], "crm": ["terrain=crm", "resolution=published"]}


def published(terrain: str, scratch: Path) -> tuple[Dataset, Path]:
    """Its rows, and the file of their scenarios. Of the bumpy set we hold every fifth row."""
    if terrain != "bumpy":
        folder = _REFERENCE / "published" / terrain
        return open_dataset(folder / "rows.parquet", record_step_s=0.01), folder / "scenarios.json"
    data = np.load(_REFERENCE / "recorded/rows_bumpy.npz")
    numbers = data["sample_index"]
    columns = {"episode_id": data["episode_id"].repeat(numbers.shape[1]), "sample_index": numbers.ravel()}
    columns |= dict(zip(map(str, data["fields"]), np.concatenate(data["state"]).T, strict=True))
    pq.write_table(pa.table(columns), scratch / "rows.parquet")
    (scratch / "scenarios.json").write_text(json.dumps({"scenarios": list(map(json.loads, data["scenario"]))}))
    return open_dataset(scratch / "rows.parquet", record_step_s=0.05), scratch / "scenarios.json"


def rows(terrain: str, scratch: Path) -> None:
    theirs, scenarios = published(terrain, scratch)
    ours = collect("hmmwv", *_SETTINGS[terrain], scenario_file=scenarios, out=scratch / "ours")
    comparison = compare(theirs, ours, shared_rows=True)
    print_header(terrain, "spread", "row-to-row change", "largest change", "median pair's difference, in spreads")
    for kind, word in _KINDS.items():
        channels = {name: sides for name, sides in comparison.channels.items() if word in name}
        ratios = [
            np.mean([sides["b"][key] / sides["a"][key] for sides in channels.values()])
            for key in ("spread", "change", "largest_change")
        ]
        gaps = [
            comparison.pairs["median_rms_difference"][name] / each["a"]["spread"] for name, each in channels.items()
        ]
        print_row(kind, *(f"{each:.2f}" for each in (*ratios, np.mean(gaps))))


def arm(scratch: Path) -> None:
    theirs = json.loads((_REFERENCE / "recorded/figures.json").read_text())["arm_cache"]
    ours = collect("arm", "+dataset=arm", out=scratch / "ours")
    found = ours.normalization(ours.fields(state=theirs["state_fields"], action=theirs["action_fields"]))._asdict()
    print_header("arm", "least", "most")
    for key in ("state_std", "action_std", "target_std"):
        ratios = found[key] / theirs["normalization"][key]
        print_row(f"{key}, against the published", f"{ratios.min():.3f}", f"{ratios.max():.3f}")
    known = pq.read_table(_REFERENCE / "recorded/arm_episodes.parquet").to_pylist()
    pairs = [(each, ours[each["episode_id"]]) for each in known if "_s000_" not in each["episode_id"]]
    lengths = np.mean([each["rows"] == own.rows for each, own in pairs])
    ends = np.mean([each["end"] == own.family for each, own in pairs])
    print(f"\n{ours.rows:,} rows. Beyond shard 0, {lengths:.1%} have the published length, and {ends:.1%} its end.")


def model(scratch: Path) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    ours = dynamics.collected(scratch / "ours")
    trained = dynamics.trained(ours, fields := ours.fields(dynamics.PRESET))
    print_header("the example's model, on", "path error over 5 s", "95% interval")
    for name, dataset, split in (
        ("our val episodes", ours, "val"),
        ("published", published("flat", scratch)[0], "all"),
    ):
        found = score(dataset, trained.predict, fields=fields, split=split).figure("path_error", horizon_s=5)
        print_row(name, f"{found.value:.1%}", "{:.1%} to {:.1%}".format(*found.interval))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*_SETTINGS, "arm", "model"], help="default: all")
    for part in parser.parse_args().parts or [*_SETTINGS, "arm", "model"]:
        with tempfile.TemporaryDirectory() as scratch:
            if part in _SETTINGS:
                rows(part, Path(scratch))
            else:
                (arm if part == "arm" else model)(Path(scratch))


if __name__ == "__main__":
    main()
