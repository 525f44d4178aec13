"""Why an episode ends, and the limits beyond which its model is no longer true."""

from collections import Counter

TIME_LIMIT = "time_limit"
OUT_OF_BOUNDS = "out_of_bounds"
# By an agent's reward function
SUCCESS = "success"
# How a drive can turn out
GOAL, STUCK, ROLLOVER, BOTTOMED_OUT = OUTCOMES = "goal", "stuck", "rollover", "bottomed_out"

NON_FINITE = "non_finite"
SHARP_GROUND = "sharp_ground"
BODY_IN_GROUND = "body_in_ground"
ENERGY_GAIN = "energy_gain"
JOINT_OPENED = "joint_opened"
IMPOSSIBLE_VALUE = "impossible_value"
TUNNELLED, EXPLODED = "tunnelled", "exploded"
# These say that the simulation broke down, as opposed to the episode running its course.
BREAKDOWNS = (
    *(NON_FINITE, SHARP_GROUND, BODY_IN_GROUND),
    *(ENERGY_GAIN, JOINT_OPENED, IMPOSSIBLE_VALUE, TUNNELLED, EXPLODED),
)
# Before the first row, these say that the start is at fault.
FALSE_STARTS = *BREAKDOWNS, ROLLOVER

# How deep a wheel, a band or a body may be in ground that it does not feel. A 28° ramp's foot gives a wheel that.
LARGEST_MISFIT_M = 0.05
# That of lifting the whole machine by 0.2 m. It covers the small stores that the ledgers leave out.
LARGEST_GAIN_JPKG = 2.0
LARGEST_JOINT_GAP_M = 0.02


def counted(end_reasons: Counter[str]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in end_reasons.most_common())


def check_start(end_reason: str, rows: int, remedy: str) -> None:
    """An episode that breaks down before its first row is a failure, and no data."""
    if end_reason in FALSE_STARTS and not rows:
        raise ValueError(f"the start cannot settle: it ends as {end_reason} before the first row; {remedy}")
