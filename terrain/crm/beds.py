"""The bed for each method."""

from terrain.base import Ground
from terrain.crm.bed import Bed
from terrain.crm.chrono.bed import ChronoBed
from terrain.crm.floor import Floor
from terrain.crm.settings import Crm
from terrain.crm.solver import Tread
from terrain.crm.staggered.bed import StaggeredBed


def new_bed(soil: Crm, top: Ground, step_s: float, tread: Tread) -> Bed:
    """`top` is the soil's `ground` for an episode."""
    return (ChronoBed if soil.method == "chrono" else StaggeredBed)(Floor(soil, top), step_s, tread)
