"""What HMMWV datasets look like, in the figures that are known for the published soil set."""

import argparse

import numpy as np

from benchmarks.measure import print_header, print_row
from collectors import open_dataset
from scenarios.hmmwv.columns import TIRES

_WEIGHT_N = 25_242


def _bogged_down(episode) -> bool:
    """It ends under 0.5 m/s, after 2 s of throttle without brakes; or a wheel has dug through the bed."""
    speed_mps, throttle, braking = episode.numpy(["speed_mps", "driver_throttle", "driver_braking"])[-200:].T
    stuck = abs(speed_mps).mean() < 0.5 and throttle.min() > 0.05 and not braking.any()
    return stuck or episode.metadata["end_reason"] == "bottomed_out"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+")
    print_header(
        "dataset", "episodes", "load / weight", "median slip", "load noise (N)", "at the border", "bogged down"
    )
    for path in parser.parse_args().datasets:
        dataset = open_dataset(path)
        loads_n = [episode.numpy([f"{tire}_force_wheel_fz_n" for tire in TIRES]) for episode in dataset]
        rows = np.concatenate(
            [episode.numpy(["speed_mps", *(f"{tire}_slip_ratio" for tire in TIRES)]) for episode in dataset]
        )
        shares = [each.sum(axis=1).mean() / _WEIGHT_N for each in loads_n]
        print_row(
            path,
            len(dataset),
            f"{min(shares):.3f} to {max(shares):.3f}",
            f"{np.median(rows[rows[:, 0] > 0.5, 1:]):.2f}",
            f"{np.concatenate([np.diff(each, axis=0) for each in loads_n]).std():.0f}",
            sum(episode.metadata["end_reason"] == "out_of_bounds" for episode in dataset),
            sum(map(_bogged_down, dataset)),
        )


if __name__ == "__main__":
    main()
