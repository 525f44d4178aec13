"""Short tabletop episodes, and their columns as arrays."""

import numpy as np

from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.run.config_files import groups

SCENES = groups("tabletop")["dataset"]


def scene_of(name, *overrides):
    return Collection(compose("tabletop", [f"scene={name}", "cameras=none", *overrides])).scene


def play(scene, seed=0, settling_frames=5, **scenario):
    scenario = {"name": "episode", "seed": seed, "settling_frames": settling_frames, **scenario}
    return scene.simulate(scene.checked_scenario(scenario), lambda _: None)


def numbers(columns, pattern, parts="xyz"):
    return np.column_stack([columns[pattern.format(part)] for part in parts])


def states_of(episode):
    """Indexed by row, object, and the 13 numbers."""
    return np.array(
        [[np.concatenate(list(each.values())) for each in row] for row in episode.columns["objects"].to_pylist()]
    )
