"""No scene's rows depend on what ran before it in the process."""

import json

import pychrono as chrono
import pytest

from collectors import simulate
from tests.support import constant, environment, python, scenario

_DRIVE = scenario(duration_s=0.3, throttle=constant(0.8), steering=constant(0.2))
_FRAMES = {"seed": 0, "frames": 3, "settling_frames": 0}
SCENES = {
    "hmmwv": ("hmmwv terrain=bumpy", _DRIVE),
    "published hmmwv": ("hmmwv physics=published", _DRIVE),
    "soil": ("hmmwv terrain=crm resolution=coarse", _DRIVE | {"duration_s": 0.1}),
    "m113": ("m113", _DRIVE),
    "arm": ("arm", {"targets": [[-0.6, -0.9, -1.4, 0]], "start_q": [-0.6, 0.2, -1.4, 0]}),
    "penalty": ("tabletop cameras=none", _FRAMES),
    "constraint": ("tabletop cameras=none scene.contact=constraint", _FRAMES),
    "beams": ("tabletop cameras=none scene=fea_flashlight", _FRAMES),
}
_IN_TURN = """
import hashlib, json, sys
from collectors import simulate

for command, scenario in json.loads(sys.argv[1]):
    print(hashlib.sha256(str(simulate(*command.split(), scenario=scenario).table.to_pydict()).encode()).hexdigest())
"""


def digests_in_one_process(names, **variables):
    return python(
        "-c", _IN_TURN, json.dumps([SCENES[name] for name in names]), env=environment(**variables)
    ).stdout.split()


@pytest.mark.slow
def test_no_scene_reads_uninitialised_or_freed_memory():
    """glibc fills freed blocks with these bytes, and new ones with their complements: as doubles, 32.5 and -8577.5."""
    first, second = (
        digests_in_one_process(SCENES, MALLOC_PERTURB_=fill, GLIBC_TUNABLES="glibc.malloc.tcache_count=0")
        for fill in ("191", "63")
    )
    assert dict(zip(SCENES, first, strict=True)) == dict(zip(SCENES, second, strict=True))


@pytest.mark.slow
def test_every_scene_after_every_other():
    alone = {name: digests_in_one_process([name])[0] for name in SCENES}
    assert len(set(alone.values())) == len(SCENES)
    names = [name for first in SCENES for second in SCENES if first <= second for name in (first, second, first)]
    assert list(zip(names, digests_in_one_process(names), strict=True)) == [(name, alone[name]) for name in names]


@pytest.mark.parametrize("name", ["arm", "penalty", "beams"])
def test_a_scene_neither_takes_nor_changes_the_programs_own_contact_curvature(name):
    command, chosen = SCENES[name]
    before, plain = (
        chrono.ChCollisionInfo.GetDefaultEffectiveCurvatureRadius(),
        simulate(*command.split(), scenario=chosen),
    )
    chrono.ChCollisionInfo.SetDefaultEffectiveCurvatureRadius(7.0)
    try:
        assert simulate(*command.split(), scenario=chosen).table.equals(plain.table)
        assert chrono.ChCollisionInfo.GetDefaultEffectiveCurvatureRadius() == 7.0
    finally:
        chrono.ChCollisionInfo.SetDefaultEffectiveCurvatureRadius(before)
