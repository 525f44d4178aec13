"""A traced step, for a kernel's lanes. There each lane is an episode, so like limbs are worked on one after another."""

import operator

from collect_base.lanes.code import Lanes
from collect_base.lanes.memory import Memory, View
from scenarios.multibody.compiled.machine_code import Plan
from scenarios.multibody.compiled.values import Number, Place, Value

_BINARY = {"add": operator.add, "mul": operator.mul, "div": operator.truediv}


def write_step(plan: Plan, memory: Memory, records: tuple[View, ...]) -> bool:
    """In place of `integrate`. The records have the plan's arrays as their fields."""
    writer = _Writer(plan, memory, {name: record for record in records for name in record.dtype.names or ()})
    for value, limb in _in_order([each for each in plan.values if each.varies and each.operation != "load"]):
        writer.write(value, limb)
    return True


def _in_order(values: list[Value]) -> list[tuple[Value, int]]:
    """Each limb goes as far as it can without the others, which keeps its numbers in the registers."""
    rounds: dict[Value, int] = {}
    for value in values:
        latest = max((rounds.get(each, 0) for each in value.operands if isinstance(each, Value)), default=0)
        rounds[value] = latest + (value.operation == "lane")
    last = max(rounds.values())
    rounds |= {each: last for each in values if each.operation == "store"}
    work = [(value, limb) for value in values for limb in range(value.lanes)]
    return sorted(work, key=lambda each: (rounds[each[0]], each[0].lanes > 1, each[1]))


class _Writer:
    def __init__(self, plan: Plan, memory: Memory, records: dict[str, View]) -> None:
        self._plan, self._memory, self._code, self._records = plan, memory, memory.code, records
        self._written: dict[tuple[Value, int], Lanes] = {}
        self._loaded: dict[tuple[str, int], Lanes] = {}

    def write(self, value: Value, limb: int) -> None:
        code, operation = self._code, value.operation
        if operation == "pack":
            self._written[value, limb] = self._number(value.operands[limb], 0)
            return
        operands = [self._number(each, value.detail if operation == "lane" else limb) for each in value.operands]
        if operation == "store":
            self._load(value.detail, limb)  # for whatever still needs the number from before the step
            self._memory.store(self._view(value.detail, limb), *operands)
        elif operation == "lane":
            self._written[value, limb] = operands[0]
        elif operation in _BINARY:
            self._written[value, limb] = code.binary(_BINARY[operation], *operands)
        elif operation in ("min", "max"):
            self._written[value, limb] = code.extreme(operator.lt if operation == "min" else operator.gt, *operands[::-1])
        elif operation == "neg":
            self._written[value, limb] = code.negative(*operands)
        else:
            self._written[value, limb] = (code.intrinsic if operation == "sqrt" else code.from_c_library)(operation, *operands)

    def _number(self, value: Number, limb: int) -> Number:
        if not isinstance(value, Value):
            return float(value)
        limb = limb if value.lanes > 1 else 0
        if value in self._plan.prepared:
            return self._memory.load(self._view(self._plan.prepared[value], limb))
        return self._load(value.detail, limb) if value.operation == "load" else self._written[value, limb]

    def _load(self, place: Place, limb: int) -> Lanes:
        if (key := (place.array, place.offsets[limb])) not in self._loaded:
            self._loaded[key] = self._memory.load(self._view(place, limb))
        return self._loaded[key]

    def _view(self, place: Place, limb: int) -> View:
        array = self._memory.member(self._records[place.array], place.array)
        return View(array.home, array.offset + array.dtype.itemsize * place.offsets[limb], array.dtype, (), array.field)
