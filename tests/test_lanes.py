"""A kernel's lanes give the bits that numba gives, whichever way each lane goes."""

import math
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collect_base.elementary import arctan2, growth, sine_of_turn
from collect_base.jit import inline, kernel, subroutine
from collect_base.lanes.program import ARGUMENTS, RESULTS, flattened, program_for
from collect_base.records import Parameters, State, bytes_of
from collect_base.types import Floats, Integers
from collect_base.vectors import clamp, look_up_with_area

_TABLE = np.array([[-1.0, 2.0], [0.0, 0.0], [3.0, 7.0]])


class Rules(Parameters):
    turns: int
    doubles: bool
    table: Floats
    choices: Integers


class Memory(State):
    values: Floats
    ring: Floats = np.zeros(5)
    count: int = 0
    seen: bool = False


class Found(NamedTuple):
    total: float
    is_large: bool


@subroutine
def _searched(memory, values, limit):
    total = 0.0
    while total < limit and memory.count < 50:
        total += 1.0 + abs(values[memory.count % len(values)])
        memory.count += 1
    return Found(total, total > 3.0)


@inline
def _root(x):
    guess = 1.0
    for turn in range(20):
        if turn % 3 == 1 and guess > 2.0:
            continue
        last, guess = guess, (guess + x / guess) / 2
        if abs(guess - last) < 1e-3:
            return guess, turn
        if guess < 0.0:
            break
    return -guess, -1


@kernel
def wander(first, values, rules, memory):
    x, y = memory.values[0], memory.values[1]
    for step in range(first, first + len(values)):
        if values[step - first] < -8.0 and not memory.seen:
            return step, memory.count, 1
        memory.ring[step % 5] = x**3 - values[-1] if 0.0 < y <= 4.0 or step // 2 == -1 else -y
        x += memory.ring[(step - 2) % 5] * 0.01
    for _ in range(rules.turns):
        y = clamp(y * (2.0 if rules.doubles else 0.5), 6.0)
    root, turn = _root(x)
    if math.isfinite(y) and (y > 1.0 or _searched(memory, values, y + 4.0).is_large):
        memory.seen, memory.count = turn > 3, memory.count + rules.choices[int(y > 2.0) + (turn > 4)]
    memory.values[0], memory.values[1] = min(root, x, y), max(math.copysign(y, x), 0.0)
    memory.values[2], memory.values[3] = look_up_with_area(rules.table, x)
    memory.values[4] = look_up_with_area(_TABLE, y)[1] + math.atan2(y, x) + arctan2(x, y)
    return first, math.floor(clamp(y, 9.0)) if math.isfinite(y) else 0, -turn * 0


numbers = st.floats(-10, 10) | st.sampled_from([0.0, -0.0, math.inf, math.nan])
episodes = st.tuples(st.integers(-9, 9), st.lists(st.floats(-10, 10), min_size=1, max_size=6), numbers, numbers)


def arguments_of(first, values, x, y, turns=2, doubles=True):
    rules = Rules(turns=turns, doubles=doubles, table=_TABLE * (1 + first % 3), choices=np.array([first, 1, 5]))
    return first, np.array(values), rules, Memory(values=np.array([x, y, 0, 0, 0]))


def state_of(memory):
    """A NaN's sign means nothing."""
    for each in (memory.values, memory.ring):
        each[np.isnan(each)] = math.nan
    return bytes_of(memory).tobytes()


@pytest.mark.parametrize("width", [4, 8])
@given(st.lists(episodes | st.none(), min_size=8, max_size=8))
def test_each_lane_gives_what_numba_gives(width, drawn):
    program = program_for(wander, arguments_of(0, [0.0], 0, 0), {}, None, width)
    frames, shadow = np.zeros((width, program.frame_size)), program.new_shadow()
    busy = {lane: (arguments_of(*each), arguments_of(*each)) for lane, each in enumerate(drawn[:width]) if each}
    for lane, (ours, _) in busy.items():
        frames[lane, 0], frames[lane, ARGUMENTS:] = 1, flattened(ours)
    for _ in range(2):
        program.run(frames.ctypes.data, shadow.ctypes.data)
        for lane, (ours, theirs) in busy.items():
            assert tuple(frames[lane, RESULTS]) == wander(*theirs)
            assert state_of(ours[3]) == state_of(theirs[3])


def test_parameters_that_are_compiled_in_choose_the_program():
    def program(compiles=True, **rules):
        return program_for(wander, arguments_of(rules.pop("first", 0), [0.0], 0, 0, **rules), {}, None, 4, compiles)

    assert program() is program(first=1) is program(compiles=False)
    assert len({program(), program(turns=3), program(doubles=False)}) == 3
    assert program(compiles=False, turns=77) is None


@kernel
def chooses_a_record(first, second, x):
    chosen = first if x > 0.0 else second
    return chosen.count, 0, 0


def test_what_lanes_cannot_do_is_refused_and_not_guessed():
    with pytest.raises(TypeError, match="cannot tell what chosen is"):
        program_for(chooses_a_record, (Memory(values=np.zeros(1)), Memory(values=np.zeros(1)), 1.0), {}, None, 4)


@given(st.floats(-1e6, 1e6, allow_subnormal=False), st.floats(-1e6, 1e6, allow_subnormal=False), st.floats(0, 1))
def test_the_elementary_functions_agree_with_the_c_library(y, x, share):
    assert arctan2(y, x + 0.0) == pytest.approx(math.atan2(y, x + 0.0), rel=1e-15, abs=1e-300)
    assert arctan2(share, 1.0) == pytest.approx(math.atan(share), rel=1e-15, abs=1e-300)
    assert sine_of_turn(share) == pytest.approx(math.sin(math.tau * share), abs=1e-15)
    assert growth(50 * share) == pytest.approx(math.expm1(50 * share), rel=1e-13, abs=1e-300)
