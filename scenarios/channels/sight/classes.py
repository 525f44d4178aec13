"""What a pixel or a lidar point can show. The first numbers are those of the `contact` channel."""

import numpy as np
from numpy.typing import NDArray

from terrain.base import FrictionMap
from terrain.obstacles import solids

_MOST_SOILS = 101
CLASSES = "sky", *solids.CLASSES[1:], "foliage", "vehicle", "ice", "mud", "soil"
SKY, GROUND, FOLIAGE, VEHICLE, ICE, MUD, SOIL = map(
    CLASSES.index, ("sky", "ground", "foliage", "vehicle", "ice", "mud", "soil")
)
# Rigid ground with less friction than these is ice, or mud.
_ICY, _MUDDY = 0.25, 0.55
# In the near infrared, as a share of the light that comes back from a surface which faces the beam
_REFLECTANCES = {"sky": 0.0, "ground": 0.4, "rock": 0.35, "log": 0.45, "tree": 0.45, "foliage": 0.55, "vehicle": 0.3}
_REFLECTANCES |= {"box": 0.5, "cylinder": 0.5, "mesh": 0.5, "ice": 0.1, "mud": 0.15, "soil": 0.3}
REFLECTANCES = np.array([_REFLECTANCES[name] for name in (*CLASSES, *["soil"] * _MOST_SOILS)])


def ground_classes(frictions: FrictionMap, soils: NDArray[np.int8] | None) -> NDArray[np.int16]:
    """For each cell of the friction map. `soils` has its soil's number, which is below 0 where it is rigid."""
    rigid = np.array([ICE, MUD, GROUND], np.int16)[np.digitize(frictions.values, (_ICY, _MUDDY))]
    return rigid if soils is None else np.where(soils < 0, rigid, SOIL + soils.astype(np.int16))


def class_names(soils: NDArray[np.int8] | None) -> list[str]:
    """A map's further soils follow the terrain's own, in the order of `terrain.soils`."""
    return [*CLASSES, *(f"soil_{number}" for number in range(1, 1 if soils is None else int(soils.max()) + 1))]
