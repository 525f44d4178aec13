"""The moves that scripts are made of. Each is a generator of actions, one for each frame."""

import cmath
import math
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any

import numpy as np

from collect_base.types import Floats
from drivers.joystick import FRAME_S
from scenarios.tabletop.pilots.survey import HIGHEST_M, TO_COMMAND_M, Survey
from scenarios.tabletop.robot import kinematics as robot

if TYPE_CHECKING:  # it loads PyChrono
    from scenarios.tabletop.world import TabletopWorld

type Moves[T] = Generator[Floats, None, T]

_LARGEST_ACTION = 3.0
# A little within the workspace, so that no action is clipped
_BOX_M = robot.CLIP_BOX_M + np.array([[1e-4], [-1e-4]])
_ARRIVED_M, _PASSED_M, _HEADROOM_M = 0.0015, 0.012, 0.025
_PATIENCE_FRAMES = 3
_PALM_MARGIN_M = 0.003


class Mover:
    """A gripper turns to `yaw_rad`, and holds `grip`, whatever else it does."""

    def __init__(self, world: "TabletopWorld", acceleration_mps2: float) -> None:
        self.world, self.hand, self.acceleration_mps2 = world, world.setup.rig.hand, acceleration_mps2
        # A branch takes over a hand that moves and holds.
        self.yaw_rad, self.grip = world.state.posture.yaw_rad, world.last_command[4] if self.hand.is_gripper else 0.0
        self._velocity_mps = world.last_command[:3] * robot.STEP_PER_ACTION_M / FRAME_S

    @property
    def place_m(self) -> complex:
        return complex(*self.world.target_m[:2])

    @property
    def height_m(self) -> float:
        return self.world.target_m[2] - TO_COMMAND_M

    def survey(self) -> Survey:
        state, setup = self.world.state, self.world.setup
        return Survey(setup.drawn, state.objects, setup.rig, state.beam_nodes_m)

    def pusher(self, place_m: complex, way: complex, above_tip_m: float) -> tuple[complex, float]:
        """The part that pushes a thing of this height that way: where it is from the tip, and its radius.

        A gripper pushes with its fingers closed.
        """
        if self.hand.is_gripper:
            return 0j, 0.012
        (palm, _, finger), tip_m = self.hand.pieces, place_m - self.hand.radius_m * way
        pitch_rad = robot.joint_angles_rad(np.array([tip_m.real, tip_m.imag, robot.CLIP_BOX_M[0, 2]]))[1:].sum()
        outward, length_m, radius_m = tip_m / abs(tip_m), finger.size_m[0], palm.size_m[1] / 2
        palm_m = -length_m * math.cos(pitch_rad) * outward
        # The palm's rim is lowest where the hand leans over it.
        rim_m = -length_m * math.sin(pitch_rad) + radius_m * math.cos(pitch_rad) * (way / outward).real
        if above_tip_m > rim_m - _PALM_MARGIN_M:
            return palm_m, radius_m
        return finger.centre_m[1] * math.copysign(1, (way / outward).imag) * 1j * outward, finger.size_m[2] / 2

    def action(self, velocity_mps: Floats) -> Floats:
        """That which comes nearest, within its acceleration and the workspace."""
        change_mps, tip_m = velocity_mps - self._velocity_mps, self.world.target_m
        change_mps *= min(self.acceleration_mps2 * FRAME_S / (math.hypot(*change_mps) or 1), 1)
        aim_m = tip_m + FRAME_S * (self._velocity_mps + change_mps)
        action = (aim_m.clip(*_BOX_M) - tip_m) / robot.STEP_PER_ACTION_M
        action /= max(np.abs(action).max() / _LARGEST_ACTION, 1)
        self._velocity_mps = action * robot.STEP_PER_ACTION_M / FRAME_S
        turn = np.clip((self.yaw_rad - self.world.state.posture.yaw_rad) / robot.STEP_PER_ACTION_RAD, -2, 2)
        return np.append(action, [turn, self.grip] * self.hand.is_gripper)

    def wait(self, frames: int) -> Moves[None]:
        for _ in range(frames):
            yield self.action(np.zeros(3))

    def halt(self) -> None:
        self._velocity_mps = np.zeros(3)

    def go(
        self,
        place_m: complex,
        height_m: float,
        speed_mps: float,
        until: Callable[[], Any] = bool,
        passing: bool = False,
    ) -> Moves[bool]:
        """In a straight line. False if something held it up. Unless it is `passing`, it comes to a stop."""
        aim_m, held_up = np.clip([place_m.real, place_m.imag, height_m + TO_COMMAND_M], *_BOX_M), 0
        while (left_m := math.dist(aim_m, self.world.target_m)) > (
            _PASSED_M if passing else _ARRIVED_M
        ) and not until():
            braking_mps = math.sqrt((3 if passing else 1) * self.acceleration_mps2 * left_m)
            yield self.action((aim_m - self.world.target_m) / left_m * min(speed_mps, braking_mps, left_m / FRAME_S))
            held_up = held_up + 1 if self.world.limits & robot.FORCE_LIMIT else 0
            if held_up == _PATIENCE_FRAMES:
                self.halt()
                return False
        return True

    def travel(
        self, place_m: complex, height_m: float, speed_mps: float, load: int | None = None, load_m: float = 0.0
    ) -> Moves[bool]:
        """Over whatever lies in the way. A `load` hangs below the tip, and is `load_m` wide on each side."""
        survey, from_m = self.survey(), self.place_m
        gaps_m = survey.gaps_m(np.linspace(from_m, place_m, 24))
        is_in_way = gaps_m.min(axis=0) < np.minimum(gaps_m[[0, -1]].min(axis=0) - 0.002, self.hand.radius_m + 0.01)
        is_in_way |= gaps_m[[0, -1]].min(axis=0) < 0.01
        if load is not None:
            is_in_way = (gaps_m.min(axis=0) < max(load_m, self.hand.radius_m) + 0.02) & (
                np.arange(len(is_in_way)) != load
            )
        over_m = survey.tops_m[is_in_way].max(initial=-1.0 if load is None else 0.02) + _HEADROOM_M
        over_m = min(over_m + (0 if load is None else height_m), HIGHEST_M)
        corners_m = [from_m] * int(over_m > self.height_m + _PASSED_M) + [place_m] * int(over_m > height_m)
        for corner_m in corners_m if over_m > min(self.height_m, height_m) else ():
            if not (yield from self.go(corner_m, over_m, speed_mps, passing=load is None)):
                return False
        return (yield from self.go(place_m, height_m, speed_mps))

    def turn_across(self, way: complex) -> None:
        """Let a gripper's fingers close along this way, or against it."""
        self.yaw_rad = (cmath.phase(way) + math.pi / 2) % math.pi - math.pi / 2


class Scripted:
    """A pilot that follows a script without end."""

    def __init__(self, script: Moves[None]) -> None:
        self._script = script

    def commands(self, tick: int, most: int, world: Any) -> Floats:
        if world.tick < world.setup.settling_frames:
            return np.zeros((1, len(world.last_command)))
        return next(self._script)[None]
