"""What the tabletop's physics costs, without cameras, beside MuJoCo with the same objects and the same motion."""

import argparse
import importlib.util
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import print_header, print_row, printed_by
from collectors import simulate
from scenarios.tabletop.objects.shapes import FIRST_OBJECT, TABLE_TOP_M
from scenarios.tabletop.robot.hands import PUBLISHED_HAND

_EPISODES = 4
_OURS = """
import time
from collectors.run.collection import Collection
from collectors.run.config import compose
collection = Collection(compose("tabletop", {keys!r}))
first, *others = collection.specs(0)
collection.scene.simulate(first.scenario, lambda _: None)
started_s = time.process_time()
simulated_s = sum(collection.scene.simulate(each.scenario, lambda _: None).simulated_s for each in others)
print((time.process_time() - started_s) / simulated_s)
"""


def _words(values: Any) -> str:
    return " ".join(f"{each:g}" for each in np.ravel(values))


def _geom(form: str, size_m: Any, centre_m: Any, more: str = "") -> str:
    half_m = np.divide(size_m, 2)[{"box": [0, 1, 2], "cylinder": [0, 2], "sphere": [0]}[form]]
    return f'<geom type="{form}" size="{_words(half_m)}" pos="{_words(centre_m)}" {more}/>'


def _mujocos_model(notes: Any, first_row: Any) -> str:
    """Its hand is welded to a target, in place of an arm. It has MuJoCo's defaults, but for our step."""
    objects = "".join(
        f'<body pos="{_words(state["position_m"])}" quat="{_words(state["quaternion"])}"><freejoint/>'
        f'<inertial pos="0 0 0" mass="{body["mass_kg"]}" diaginertia="{_words(body["inertia_kgm2"])}"/>'
        + "".join(_geom(*part.values(), f'friction="{body["friction"]}" priority="1"') for part in body["parts"])
        + "</body>"
        for body, state in zip(notes["bodies"][FIRST_OBJECT:], first_row["objects"], strict=True)
    )
    hand = "".join(
        _geom(form, size_m[::-1], np.subtract(at_m, (0.1, 0, 0)), 'zaxis="1 0 0"')
        for form, size_m, at_m, _ in PUBLISHED_HAND.pieces
    )
    pose = f'pos="{_words([first_row[f"tip_{axis}_m"] for axis in "xyz"])}" '
    pose += f'quat="{_words([first_row[f"tip_quat_e{k}"] for k in range(4)])}"'
    return f"""<mujoco><option timestep="0.001"/><worldbody>
        <geom type="plane" size="2 2 1" pos="0 0 {TABLE_TOP_M}"/>{objects}
        <body name="target" mocap="true" {pose}/><body name="hand" {pose}><freejoint/>{hand}</body>
        </worldbody><equality><weld body1="target" body2="hand"/></equality></mujoco>"""


def mujocos_cost(keys: list[str]) -> float:
    """Its steps alone, along the path that our tip took."""
    import mujoco

    cpu_s = simulated_s = 0.0
    for number in range(1, _EPISODES + 1):
        table, notes = simulate("tabletop", *keys, number=number)
        model = mujoco.MjModel.from_xml_string(_mujocos_model(notes, table[:1].to_pylist()[0]))
        data, started_s = mujoco.MjData(model), time.process_time()
        for tip_m in np.column_stack([table[f"tip_{axis}_m"] for axis in "xyz"]):
            data.mocap_pos[0] = tip_m
            mujoco.mj_step(model, data, 40)
        cpu_s, simulated_s = cpu_s + time.process_time() - started_s, simulated_s + data.time
    return cpu_s / simulated_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", nargs="+", default=["flashlight_box", "waterbottle_coca"])
    parser.add_argument("--release", type=Path, help="a checkout of another release, to time beside this one")
    arguments = parser.parse_args()
    if not importlib.util.find_spec("mujoco"):
        parser.error("it is timed beside MuJoCo; run ./run pip install mujoco")
    print_header("scene", "driver", "CPU seconds for each simulated one", "the release", "MuJoCo")
    for scene, driver in ((scene, driver) for scene in arguments.scenes for driver in ("joystick", "seek")):
        keys = [
            f"scene={scene}",
            f"driver={driver}",
            "cameras=none",
            "driver.settling_frames=0",
            f"episodes={_EPISODES + 1}",
        ]
        code = _OURS.format(keys=keys)
        theirs = f"{printed_by(code, arguments.release):.3f}" if arguments.release else ""
        print_row(scene, driver, f"{printed_by(code):.3f}", theirs, f"{mujocos_cost(keys):.3f}")


if __name__ == "__main__":
    main()
