"""Over many seeds, without cameras: how true the contacts are, how steady their labels, and how episodes end."""

import argparse
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.measure import print_header, print_row
from collect_base.types import Floats
from collectors.health import Health
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.run.episode import tabulated
from scenarios import Episode
from scenarios.health.endings import counted
from scenarios.tabletop.contacts import STICKING
from scenarios.tabletop.objects.shapes import FIRST_OBJECT, FOREARM, GRIPPER

SCENES = "flashlight_box", "flashlight_coca", "waterbottle_coca", "fea_flashlight", "clutter"


def of_the_robot(lists: pa.ChunkedArray) -> pa.StructArray:
    items = pc.list_flatten(lists).combine_chunks()
    a, b = items.field("body_a").to_numpy(), items.field("body_b").to_numpy()
    return items.filter(np.isin(a, (FOREARM, GRIPPER)) & (b >= FIRST_OBJECT))


def samples(episode: Episode) -> dict[str, Floats]:
    """Of the contacts between robot and objects. A flicker is a frame whose mode differs from two equal neighbours."""
    contacts, modes = of_the_robot(episode.columns["contacts"]), episode.columns["contact_mode"].to_numpy()
    slips_mps = np.linalg.norm(contacts.field("slip_velocity_mps").flatten().to_numpy().reshape(-1, 3), axis=1)
    return {
        "touching": modes > 0,
        "flicker": (modes[:-2] == modes[2:]) & (modes[1:-1] != modes[2:]),
        "overlap_m": -contacts.field("gap_m").to_numpy(),
        "stuck_slip_mps": slips_mps[contacts.field("mode").to_numpy() == STICKING],
        "force_n": of_the_robot(episode.columns["pairs"]).field("peak_force_n").to_numpy(),
        "fastest_mps": np.array([episode.notes["fastest_object_mps"]]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", nargs="+", default=SCENES)
    parser.add_argument("--drivers", nargs="+", default=["joystick", "seek"])
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("overrides", nargs="*")
    arguments = parser.parse_args()
    print_header(
        *("scene", "driver", "touches a minute", "objects touched", "clipped or at the force limit"),
        *("frames with contact", "of those, flicker", "overlap, p99 (mm)"),
        *("sticking slip, median (mm/s)", "peak force, p99 (N)", "fastest object (m/s)", "ends"),
    )
    for scene in arguments.scenes:
        for driver in arguments.drivers:
            chosen: tuple[str, ...] = (
                f"scene={scene}",
                f"driver={driver}",
                f"episodes={arguments.episodes}",
                "cameras=none",
            )
            collection = Collection(compose("tabletop", [*chosen, *arguments.overrides]))
            ends, found, health = Counter[str](), defaultdict(list), Health()
            for spec in collection.specs(0):
                episode = collection.scene_for(spec).simulate(spec.scenario, lambda _: None)
                ends[episode.end_reason] += 1
                health.tallies.update(tabulated(collection.scene, spec, episode).notes["tallies"])
                for name, values in samples(episode).items():
                    found[name].extend(values)
            touching, figures = sum(found["touching"]), health.as_json()["touches"]
            print_row(
                scene,
                driver,
                f"{figures['per_minute']:.0f}",
                f"{figures['share_of_objects']:.0%}",
                f"{figures['limited_share']:.0%}",
                f"{np.mean(found['touching']):.1%}",
                f"{sum(found['flicker']) / touching:.1%}",
                f"{1000 * np.percentile(found['overlap_m'], 99):.2f}",
                f"{1000 * np.median(found['stuck_slip_mps']):.3f}",
                f"{np.percentile(found['force_n'], 99):.0f}",
                f"{max(found['fastest_mps']):.1f}",
                counted(ends),
            )


if __name__ == "__main__":
    main()
