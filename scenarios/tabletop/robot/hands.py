"""What the robot carries. A hand's x axis runs from its wrist to its fingertips, and its fingers lie along y."""

from typing import Literal, NamedTuple

from scenarios.tabletop.robot.kinematics import WIDEST_OPENING_M

FOREARM_RADIUS_M = 0.035


class Piece(NamedTuple):
    """A cylinder lies along x. A finger that `slides` is at its centre when closed, and opens that way along y."""

    form: Literal["box", "cylinder"]
    size_m: tuple[float, float, float]
    centre_m: tuple[float, float, float]
    slides: int = 0


class Hand(NamedTuple):
    """Its last two pieces are its fingers. `radius_m` bounds it in plan. A gripper has each finger's `grip_n`."""

    pieces: tuple[Piece, ...]
    radius_m: float
    grip_n: float = 0.0

    @property
    def is_gripper(self) -> bool:
        return self.grip_n > 0


_PUBLISHED_FINGERS = (Piece("box", (0.05, 0.010, 0.022), (0.075, side * 0.029, 0.0)) for side in (-1, 1))
# Its radius allows for its leaning.
PUBLISHED_HAND = Hand((Piece("cylinder", (0.05, 0.08, 0.08), (0.025, 0.0, 0.0)), *_PUBLISHED_FINGERS), 0.045)


def gripper(grip_n: float) -> Hand:
    neck, rail = Piece("cylinder", (0.09, 0.05, 0.05), (0.045, 0, 0)), Piece("box", (0.02, 0.11, 0.026), (0.1, 0, 0))
    fingers = (Piece("box", (0.09, 0.010, 0.022), (0.155, side * 0.005, 0.0), side) for side in (-1, 1))
    return Hand((neck, rail, *fingers), WIDEST_OPENING_M / 2 + 0.015, grip_n)
