"""A traced step, for a kernel's lanes. There each lane is an episode, and like limbs are the turns of a loop.

Fetching its instructions bounds the step, and a loop's are fetched once.
"""

import operator
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from collect_base.lanes.code import INDEX, Lanes
from collect_base.lanes.memory import Memory, View
from scenarios.multibody.compiled.machine_code import Plan
from scenarios.multibody.compiled.values import Number, Place, Value

_BINARY = {"add": operator.add, "mul": operator.mul, "div": operator.truediv}
_BEATS = {"min": operator.lt, "max": operator.gt}


def write_step(plan: Plan, memory: Memory, records: tuple[View, ...]) -> bool:
    """In place of `integrate`. The records have the plan's arrays as their fields."""
    stages = _stages([each for each in plan.values if each.varies and each.operation != "load"])
    writer = _Writer(plan, memory, {name: record for record in records for name in record.dtype.names or ()}, stages)
    for stage in stages:
        writer.write(stage)
    return True


def _stages(values: list[Value]) -> list[list[Value]]:
    """Each is for one number of limbs, and goes as far as a limb can without the others.

    A limb stores its state at the end of the last round, and the rest comes after, so all loads are of the old state.
    """
    rounds: dict[Value, int] = {}
    for value in values:
        latest = max((rounds.get(each, 0) for each in value.operands if isinstance(each, Value)), default=0)
        rounds[value] = latest + (value.operation == "lane")
    last, stores = max(rounds.values()), [each for each in values if each.operation == "store"]
    rounds |= {each: last + (each.lanes == 1) for each in stores}

    def place(value: Value) -> tuple[int, int]:
        return rounds[value], value.lanes

    in_order = sorted([*(each for each in values if each.operation != "store"), *stores], key=place)
    return [list(stage) for _, stage in groupby(in_order, place)]


class _Writer:
    """A value for several limbs goes from one stage to another through slots of the shadow.

    Each limb has its slots together, and so its parameters, which lets the processor fetch them ahead.
    """

    def __init__(self, plan: Plan, memory: Memory, records: dict[str, View], stages: list[list[Value]]) -> None:
        self._plan, self._memory, self._code, self._records = plan, memory, memory.code, records
        stage_of = {value: number for number, stage in enumerate(stages) for value in stage}
        handed = {
            _unsigned(each)
            for value in stage_of
            for each in value.operands
            if each in stage_of and stage_of[each] != stage_of[value]
        }
        kept = [*plan.prepared, *(each for each in stage_of if each in handed or each.operation == "pack")]
        self._slots: dict[Value, list[int]] = {}
        for limb in range(max(each.lanes for each in kept)):
            for value in (each for each in kept if each.lanes > max(limb, 1)):
                self._slots.setdefault(value, []).append(slot := memory.reserved(1))
                if value in plan.prepared:
                    memory.pin(self._views(plan.prepared[value])[limb], slot)
        self._single: dict[Value, Lanes] = {}
        self._of_limb: dict[Value, Lanes] = {}
        self._shifts: dict[tuple[int, ...], Any] = {}
        self._limb: Any = None

    def write(self, stage: list[Value]) -> None:
        if stage[0].lanes == 1:
            for value in stage:
                self._single[value] = self._computed(value)
            return
        for pack in (each for each in stage if each.operation == "pack"):
            for slot, each in zip(self._slots[pack], pack.operands, strict=True):
                self._code.builder.store(self._code.vector(self._number(each)), self._memory.slot(slot))
        with self._code.counting(stage[0].lanes) as self._limb:
            for value in (each for each in stage if each.operation != "pack"):
                self._of_limb[value] = self._computed(value)
                if value in self._slots:
                    self._code.builder.store(self._of_limb[value].vector, self._pointer(self._slots[value]))
        self._of_limb, self._shifts = {}, {}

    def _computed(self, value: Value) -> Any:
        code, operation = self._code, value.operation
        if operation == "lane":
            return self._number(value.operands[0], value.detail)
        operands = [self._number(each) for each in value.operands]
        if operation == "store":
            return self._memory.store_in(self._pointer(self._slots_of(value.detail, written=True)), *operands)
        if operation in _BINARY:
            return code.binary(_BINARY[operation], *operands)
        if operation in _BEATS:
            return code.extreme(_BEATS[operation], *reversed(operands))
        if operation == "neg":
            return code.negative(*operands)
        return (code.intrinsic if operation == "sqrt" else code.from_c_library)(operation, *operands)

    def _number(self, value: Number, limb: int | None = None) -> Number:
        """Of the loop's limb, or of this one."""
        if not isinstance(value, Value):
            return float(value)
        if known := self._single.get(value) or self._of_limb.get(value):
            return known
        if value in self._plan.prepared or value.operation == "load":
            slots = self._slots_of(self._plan.prepared.get(value) or value.detail)
        elif value.operation == "neg":
            return self._code.negative(self._number(value.operands[0], limb))
        else:
            slots = self._slots[value]
        return Lanes(self._code.builder.load(self._pointer(slots if limb is None else [slots[limb]])), float)

    def _pointer(self, slots: Sequence[int]) -> Any:
        if len(slots) == 1:
            return self._memory.slot(slots[0])
        builder, shifts = self._code.builder, tuple(each - slots[0] for each in slots)
        if shifts not in self._shifts:
            self._shifts[shifts] = self._memory.slot(self._code.from_table(INDEX, shifts, self._limb))
        return builder.gep(self._shifts[shifts], [INDEX(slots[0])], inbounds=True)

    def _slots_of(self, place: Place, written: bool = False) -> list[int]:
        return [self._memory.slot_of(each, written) for each in self._views(place)]

    def _views(self, place: Place) -> list[View]:
        array = self._memory.member(self._records[place.array], place.array)
        return [replace(array, offset=array.offset + array.dtype.itemsize * each, shape=()) for each in place.offsets]


def _unsigned(value: Value) -> Value:
    """A negation costs nothing where it is used, and an instruction where it is stored."""
    return value.operands[0] if value.operation == "neg" else value
