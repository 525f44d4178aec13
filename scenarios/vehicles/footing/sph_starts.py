"""Put a vehicle onto SPH soil."""

import copy
import dataclasses

from drivers.start import Start
from scenarios.health.endings import check_start
from scenarios.multibody.assembly import Pose, frame
from scenarios.rollout import roll_out
from scenarios.scene import Progress
from scenarios.vehicles.body import RigidWheels
from scenarios.vehicles.footing.sph_bed import SphBed
from scenarios.vehicles.running.core_world import CoreWorld, Design
from scenarios.vehicles.running.spawn import BRAKED, spawn, unrecorded
from scenarios.vehicles.running.world import Setup
from terrain.crm import Crm
from terrain.crm.bed import Bed

_SETTLING_S = 1.0
# The published vehicle starts in its design pose, this far above the surface, with its tires in the top layer.
_PUBLISHED_DROP_M = 0.42
_WORLD = frame((0, 0, 0))

_last_settled: dict[object, tuple[list[Pose], Bed]] = {}


def start_world(design: Design, wheels: RigidWheels, soil: Crm, setup: Setup, progress: Progress) -> CoreWorld:
    def new_support(bed: Bed | None = None) -> SphBed:
        return SphBed(soil, setup.ground, wheels, setup.step_s, bed)

    if setup.start:
        world = design.world(dataclasses.replace(setup, support=(support := new_support())))
        _set_down(world, design, support, setup.start, progress)
        return world
    if soil.method == "chrono" and not soil.under:
        world = design.world(dataclasses.replace(setup, support=new_support()))
        world.rest_in(poses := world.assembly.poses_in(_WORLD))
        world.place(poses, frame((0, 0, soil.surface_m + _PUBLISHED_DROP_M)))
        return world

    key = soil, design.for_settling(), setup.step_s
    if soil.under:
        poses, bed = _settled(design.for_settling(), new_support(), setup.step_s, progress)
    else:  # on a level floor it is the same for all episodes
        if key not in _last_settled:
            _last_settled.clear()
            _last_settled[key] = _settled(design.for_settling(), new_support(), setup.step_s, progress)
        poses, bed = copy.deepcopy(_last_settled[key])
    world = design.world(dataclasses.replace(setup, support=new_support(bed)))
    world.rest_in(poses)
    return world


def _set_down(world: CoreWorld, design: Design, support: SphBed, start: Start | None, progress: Progress) -> None:
    lift_m = world.lift_for_rigid_wheels_m(support.wheels.tire.radius_m) + support.crm.stair_m / 2
    spawn(world, design.poses_at_rest(), start, _SETTLING_S, progress, lift_m)
    support.clear_counts()


def _settled(design: Design, support: SphBed, step_s: float, progress: Progress) -> tuple[list[Pose], Bed]:
    """The vehicle standing in the soil at the origin."""
    world = design.world(unrecorded(support, step_s))
    _set_down(world, design, support, None, progress)
    roll_out(world, BRAKED, round(_SETTLING_S / step_s), lambda _: progress(0.0))
    if world.end:
        check_start(world.end.reason, 0, "choose firmer soil, more even ground or a lighter payload")
    support.clear_counts()
    world.stepper.write()
    return world.assembly.poses_in(_WORLD), support.rested()
