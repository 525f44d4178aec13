"""What a collection is called: its config in a release, its ids, and its default folder."""

from typing import NamedTuple

from collectors.run.config import Request
from scenarios.scene import SceneSettings
from terrain import Terrain

# The groups that say where a collection takes place. They name it, and a recipe fixes them.
SETTINGS = "terrain", "under", "scene"
# A place's default driver stays out of the names.
_USUAL_DRIVERS = "maneuvers", "uniform", "joystick"
_DRIVER_OF = {"crm": "short", "cube_toss": "toss"}


class Names(NamedTuple):
    """`stream` begins the drawn ids. `ground` tells this data from other data of the config.

    `variant` leaves the ids as they are, so that episodes pair up with those of the plain dataset.
    """

    config: str
    stream: str
    ground: list[str]
    variant: list[str]


def names_of(request: Request, scene: SceneSettings) -> Names:
    choices, config = request.choices, request.config
    if request.recorded_names:
        config_name, name = request.recorded_names
        return Names(config_name, name.removesuffix(f"_seed{config.seed or 0}"), [], [])
    places = [name for name in map(choices.get, SETTINGS) if name]
    config_name = choices.get("dataset") or "_".join([request.collector, *scene.config_words(), *places])

    terrain, soil, driver = getattr(scene, "terrain", None), choices.get("soil"), choices.get("driver")
    label = terrain.maps_label() if isinstance(terrain, Terrain) else None
    patches = choices.get("patches") or ("patches" if config.patches else None)
    obstacles = choices.get("obstacles") or ("obstacles" if config.obstacles else None)
    is_usual_soil = soil == "published" and choices.get("terrain") != "scm"
    ground = _words(label, not is_usual_soil and soil, patches, obstacles, config.tag)
    usual = [_DRIVER_OF[place] for place in places if place in _DRIVER_OF] or _USUAL_DRIVERS
    stream = "_".join(_words(config_name, *ground, driver not in usual and driver, config.start and "starts"))

    is_the_recipes = config.dataset and choices.get("resolution") == "published"
    presets = not is_the_recipes and choices.get("resolution"), choices.get("randomize"), choices.get("sensors")
    physics = choices.get("physics") == "published" and "published_physics"
    if config.dataset and config.scene.get("physics") == "corrected":  # in place of the recipe's own
        physics = "corrected_physics"
    branched = config.branches and "branched"
    variant = _words(is_usual_soil and soil, *presets, physics, *scene.folder_words(), branched)
    return Names(config_name, stream, ground, variant)


def _words(*candidates: object) -> list[str]:
    return [each for each in candidates if each and isinstance(each, str)]
