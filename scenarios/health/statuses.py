"""End reasons as the numbers that kernels return."""

from scenarios.health import endings

RUNNING, LEFT_THE_MAP, ROLLED_OVER, BLEW_UP, DUG_THROUGH, MET_AN_EDGE, RAN_AGROUND, GAINED_ENERGY, CAME_APART = range(9)
WAS_PIERCED, ARRIVED, GOT_STUCK = range(9, 12)
END_REASONS = {
    LEFT_THE_MAP: endings.OUT_OF_BOUNDS,
    ROLLED_OVER: endings.ROLLOVER,
    BLEW_UP: endings.NON_FINITE,
    DUG_THROUGH: endings.BOTTOMED_OUT,
    MET_AN_EDGE: endings.SHARP_GROUND,
    RAN_AGROUND: endings.BODY_IN_GROUND,
    GAINED_ENERGY: endings.ENERGY_GAIN,
    CAME_APART: endings.JOINT_OPENED,
    WAS_PIERCED: endings.TUNNELLED,
    ARRIVED: endings.GOAL,
    GOT_STUCK: endings.STUCK,
}
