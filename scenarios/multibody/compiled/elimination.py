"""Solve a sparse, symmetric system of traced numbers, by Gaussian elimination in an order that the caller chooses.

Eliminating the unknown p leaves the Schur complement, A_ij - A_ip A_pj / A_pp, so this is an L D L' factorisation
without pivoting. A multiplier's pivot is zero until the velocities that it acts on have gone. The right-hand side is
one more column, and back substitution then gives the unknowns.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from scenarios.multibody.compiled.values import Number, Trace, Value, lane, packed

# In place of an unknown, it names the right-hand side.
RIGHT_SIDE = -1


class Equations:
    """An unknown has one lane or several. What lanes add to an entry between single unknowns is summed."""

    def __init__(self, trace: Trace) -> None:
        self._trace, self._lanes = trace, {RIGHT_SIDE: 1}
        # By both unknowns, in either order, and then by the lanes that the terms have
        self._entries: dict[int, dict[int, dict[int, Number]]] = defaultdict(dict)
        self._eliminated: list[tuple[int, dict[int, Number]]] = []
        self._split: dict[int, Sequence[int | None]] = {}

    def unknown(self, lanes: int) -> int:
        number = len(self._lanes) - 1
        self._lanes[number] = lanes
        return number

    def add(self, first: int, second: int, value: Number, lanes: int) -> None:
        if value != 0 and (first, second) != (RIGHT_SIDE, RIGHT_SIDE):
            terms = self._entries[second][first] = self._entries[first].setdefault(second, {})
            terms[lanes] = terms.get(lanes, 0.0) + value

    def eliminate(self, unknown: int) -> None:
        row = self._taken(unknown)
        if unknown not in row:
            raise ValueError("this model's joints say the same thing twice, or hold nothing that can move")
        inverse = 1 / row.pop(unknown)
        factors = {other: entry * inverse for other, entry in row.items()}
        for first, entry in row.items():
            for second, factor in factors.items():
                if second <= first:
                    self.add(first, second, -entry * factor, self._lanes[unknown])
        self._eliminated.append((unknown, factors))

    def eliminate_cheapest_first(self, unknowns: Sequence[int]) -> None:
        """First come those whose work is done once, because their pivots never change; then those of minimum degree."""

        def cost(unknown: int) -> tuple[bool, int]:
            pivots = self._entries[unknown].get(unknown, {}).values()
            return any(isinstance(each, Value) and each.varies for each in pivots), len(self._entries[unknown])

        left = list(unknowns)
        while left:
            left.remove(cheapest := min(left, key=cost))
            self.eliminate(cheapest)

    def split(self, singles: Mapping[int, Sequence[int | None]]) -> None:
        """Each lane of these unknowns is in truth a single unknown, or none at all."""
        for unknown, ours in singles.items():
            for other, entry in self._taken(unknown).items():
                for index, (first, second) in enumerate(
                    zip(ours, singles.get(other, [other] * len(ours)), strict=True)
                ):
                    if first is not None and second is not None:
                        # Two ends of one tie meet on the diagonal, from both of its sides.
                        self.add(first, second, (1 + (first == second and other != unknown)) * lane(entry, index), 1)
        self._split |= singles

    def solution(self) -> dict[int, Number]:
        """Once all unknowns are eliminated or split."""
        found: dict[int, Number] = {RIGHT_SIDE: -1.0}
        for unknown, factors in reversed(self._eliminated):
            for other in sorted(factors.keys() - found.keys()):
                found[other] = packed(
                    self._trace, [0.0 if each is None else found[each] for each in self._split[other]]
                )
            # What was found last comes last, so that the rest need not wait for it.
            found[unknown] = -sum((factors[other] * value for other, value in found.items() if other in factors), 0.0)
        return found

    def _taken(self, unknown: int) -> dict[int, Number]:
        """Its row, which leaves the system."""
        row = {}
        for other, terms in self._entries.pop(unknown, {}).items():
            self._entries.get(other, {}).pop(unknown, None)
            lanes = max(self._lanes[unknown], self._lanes[other])
            row[other] = sum((term if count == lanes else _total(term, count) for count, term in terms.items()), 0.0)
        return row


def _total(value: Number, lanes: int) -> Number:
    terms = [lane(value, index) for index in range(lanes)]
    return sum(terms[::2], 0.0) + sum(terms[1::2], 0.0)
