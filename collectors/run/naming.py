"""What a collection is called: its config in a release, its ids, and its default folder."""

from typing import NamedTuple

from collectors.run.config import Request
from scenarios import Scene
from scenarios.stepped import SteppedScene
from scenarios.wheeled import Wheeled
from scenarios.wheeled.base_scene import OnWheels
from terrain import Terrain

# The groups that say where a collection takes place. They name it, and a recipe fixes them.
SETTINGS = "terrain", "under", "scene"
# A place's default driver stays out of the names.
_USUAL_DRIVERS = "maneuvers", "uniform", "joystick"
_DRIVER_OF = {"crm": "short", "cube_toss": "toss"}


class Names(NamedTuple):
    """`ground` and `driver` tell this data from other data of the config, and go into drawn ids.

    `variant` leaves the ids as they are, so that episodes pair up with those of the plain dataset.
    """

    config: str
    ground: list[str]
    driver: list[str]
    variant: list[str]


def names_of(request: Request, scene: Scene) -> Names:
    choices, config = request.choices, request.config
    places = [name for name in map(choices.get, SETTINGS) if name]
    terrain, soil, driver = getattr(scene, "terrain", None), choices.get("soil"), choices.get("driver")
    label = terrain.maps_label() if isinstance(terrain, Terrain) else None
    patches = choices.get("patches") or ("patches" if config.patches else None)
    if request.full_names:
        ground, unnamed = (
            [label, soil if soil != "published" else None, patches],
            [soil if soil == "published" else None],
        )
        usual = [_DRIVER_OF[place] for place in places if place in _DRIVER_OF] or list(_USUAL_DRIVERS)
    else:
        ground, unnamed, usual = [], [soil], [*_USUAL_DRIVERS, *_DRIVER_OF.values()]
    presets = map(choices.get, ("resolution", "randomize", "sensors"))
    physics = "published_physics" if choices.get("physics") == "published" else None
    channels = scene.channels if isinstance(scene, SteppedScene) else ()
    reverse = "reverse" if isinstance(scene, OnWheels) and scene.reverse else None
    variant = [*unnamed, *presets, physics, *channels, reverse, "branched" if config.branches else None]
    vehicle = [scene.vehicle.label()] if isinstance(scene, Wheeled) else []
    return Names(
        choices.get("dataset") or "_".join([request.collector, *vehicle, *places]),
        list(filter(None, [*ground, config.tag])),
        [driver] if driver and driver not in usual else [],
        list(filter(None, variant)),
    )
