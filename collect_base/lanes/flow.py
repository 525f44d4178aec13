"""Branches and loops where lanes go different ways: each is taken under a mask, and the variables are blended."""

import operator
from collections.abc import Callable, Collection
from typing import Any

from collect_base.lanes.code import BIT, INDEX, Code, Lanes, Number, common_kind, kind_of

# Beside the function's own variables: its result, and whether a lane has left it, its loop or this turn of that
RESULT, RETURNED, BROKE, CONTINUED = "<result>", "<returned>", "<broke>", "<continued>"
EXITS = RETURNED, BROKE, CONTINUED
# A way that costs less is always taken, since a test for its lanes could be mispredicted.
_WORTH_SKIPPING = 24

type Variables = dict[str, Any]


class Lost:
    """In place of what lanes cannot disagree on, such as which record a name means."""


def branch(code: Code, variables: Variables, truth: Lanes, *ways: Callable[[], None]) -> None:
    """Take the first way where it is true, and any second one where it is not. They change `variables`."""
    builder, outer, before, blended = code.builder, code.mask, dict(variables), dict(variables)
    for way, taken in zip(ways, (truth, code.opposite(truth)), strict=False):
        code.mask, cost, entry = code.both(outer, taken), code.cost, builder.block
        inside, after = builder.append_basic_block(), builder.append_basic_block()
        jump = builder.cbranch(code.in_any(code.mask), inside, after)
        builder.position_at_end(inside)
        way()
        changed = {name: value for name, value in variables.items() if value is not before.get(name, Lost)}
        chosen = {name: _blended(code, taken, value, blended.get(name)) for name, value in changed.items()}
        if code.cost - cost < _WORTH_SKIPPING:
            jump.operands[0] = BIT(1)
        last = builder.block
        builder.branch(after)
        builder.position_at_end(after)
        blended |= {name: _joined(code, (each, last), (blended.get(name), entry)) for name, each in chosen.items()}
        variables.clear()
        variables |= before
    variables |= blended
    code.mask = outer


def loop(
    code: Code,
    variables: Variables,
    assigned: Collection[str],
    span: tuple[Number, Number],
    turn: Callable[[Lanes], None],
) -> None:
    """Take a `turn` for each number from the first of `span` to before the second, until every lane has left."""
    builder, outer, (start, stop) = code.builder, code.mask, span
    entering = code.both(outer, code.binary(operator.lt, start, stop))
    entry, head, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(head)
    builder.position_at_end(head)
    turns = builder.phi(INDEX)
    turns.add_incoming(INDEX(0), entry)
    carried = {name: _joined(code, (_lifted(code, variables[name]), entry)) for name in assigned if name in variables}
    code.mask = active = _joined(code, (_lifted(code, entering), entry))
    has_returned = _joined(code, (_lifted(code, False), entry))
    variables |= carried
    number = code.binary(operator.add, start, code.counter(turns))
    turn(number)

    returning = code.both(active, variables[RETURNED])
    ends = {name: _blended(code, active, variables[name], each) for name, each in carried.items()}
    if returning is not False:
        with builder.goto_block(head):
            builder.position_at_start(head)
            carried[RESULT] = _joined(code, (_zeroed(code, variables[RESULT]), entry))
        ends[RESULT] = _blended(code, returning, variables[RESULT], carried[RESULT])
    going_on = code.both(active, code.opposite(code.either(variables[RETURNED], variables[BROKE])))
    going_on = code.both(going_on, code.binary(operator.lt, code.binary(operator.add, number, 1), stop))
    returned = code.either(has_returned, returning)
    for joined, end in ((active, going_on), (has_returned, returned), *((carried[each], ends[each]) for each in ends)):
        _close(code, joined, end)
    turns.add_incoming(builder.add(turns, INDEX(1)), builder.block)
    builder.cbranch(code.in_any(going_on), head, after)
    builder.position_at_end(after)
    variables |= dict.fromkeys(assigned, Lost) | ends | dict.fromkeys(EXITS, False)
    variables[RETURNED], code.mask = returning is not False and returned, outer


def rebuilt(example: tuple[Any, ...], values: Any) -> tuple[Any, ...]:
    return getattr(type(example), "_make", tuple)(values)


def _is_number(value: Any) -> bool:
    return isinstance(value, Lanes | float | int)


def _blended(code: Code, truth: Number, new: Any, old: Any) -> Any:
    if old is None or old is Lost or new is old:
        return new
    if isinstance(new, tuple) and isinstance(old, tuple) and len(new) == len(old):
        return rebuilt(new, [_blended(code, truth, *each) for each in zip(new, old, strict=True)])
    if not (_is_number(new) and _is_number(old)):
        return Lost
    return old if not isinstance(new, Lanes) and repr(new) == repr(old) else code.select(truth, new, old)


def _joined(code: Code, *sources: tuple[Any, Any]) -> Any:
    """The value that comes from whichever of these blocks ran last. After the first, None stands for any."""
    (first, _), *others = sources
    if isinstance(first, tuple):
        parts = [
            [(each[k] if isinstance(each, tuple) else None, block) for each, block in sources]
            for k in range(len(first))
        ]
        return rebuilt(first, [_joined(code, *each) for each in parts])
    if not isinstance(first, Lanes) or any(value is first for value, _ in others):
        return Lost if isinstance(getattr(first, "offset", None), Lanes) else first
    phi = code.builder.phi(first.vector.type)
    for value, block in sources:
        phi.add_incoming(code.vector(value if _is_number(value) else 0, first.kind), block)
    return Lanes(phi, first.kind)


def _close(code: Code, joined: Any, end: Any) -> None:
    if isinstance(joined, tuple):
        for each in zip(joined, end, strict=True):
            _close(code, *each)
    elif isinstance(joined, Lanes):
        if joined.kind is not common_kind(joined, end):
            raise TypeError("a loop changes the type of a variable")
        joined.vector.add_incoming(code.vector(end, joined.kind), code.builder.block)


def _lifted(code: Code, value: Any) -> Any:
    if isinstance(value, tuple):
        return rebuilt(value, [_lifted(code, each) for each in value])
    return Lanes(code.vector(value, kind_of(value)), kind_of(value)) if _is_number(value) else Lost


def _zeroed(code: Code, value: Any) -> Any:
    if isinstance(value, tuple):
        return rebuilt(value, [_zeroed(code, each) for each in value])
    return _lifted(code, kind_of(value)(0)) if _is_number(value) else value
