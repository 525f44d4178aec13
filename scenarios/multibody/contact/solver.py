"""Find the loads that agree with the velocities at the *end* of the step, by projected Gauss-Seidel.

With the velocities v* that the step would give without contact, the mobility W = h / M and the contacts' Jacobian J,

    v+ = v* + W J' f,     r = J v+ + c f + b,

where c and b are the law's compliance and bias. A normal load is complementary to its residual: f >= 0, r >= 0, f r =
0. A tangential load lies in the friction cone, and on its rim opposes its residual. Each sweep moves one contact's
loads by -r over its diagonal block of the Delassus matrix J W J' + c, and projects them back onto those limits.
"""

from collect_base.jit import inline, subroutine
from collect_base.vectors import ZERO, Vector, add, along, dot, norm, planar_norm, scale, store, subtract, vector
from scenarios.multibody.contact.memory import Constraint, Contacts

NO_PARENT = -1
_TOLERANCE_MPS = 1e-7
_MOST_SWEEPS = 200


@inline
def new_constraint(contacts: Contacts) -> Constraint:
    """Its own parent, with no slots and no loads."""
    constraint = contacts.constraints[contacts.counts.constraints]
    constraint.slot_count, constraint.limit, constraint.parent = 0, 0.0, contacts.counts.constraints
    for part in (constraint.compliance, constraint.bias, constraint.load):
        store(part, ZERO)
    contacts.counts.constraints += 1
    return constraint


@subroutine
def add_slot(contacts: Contacts, constraint: Constraint, slot: int, rows: tuple[Vector, Vector, Vector]) -> None:
    place, mobility = constraint.slot_count, contacts.slots[slot].mobility
    constraint.slots[place], constraint.slot_count = slot, place + 1
    for k in range(3):
        store(constraint.jacobian[place, k], rows[k])
        for axis in range(3):
            constraint.response[place, k, axis] = dot(vector(mobility[axis]), rows[k])


@inline
def own_mobility(constraint: Constraint, row: int, column: int) -> float:
    """What a unit of one of its loads adds to one of its velocities."""
    total = 0.0
    for place in range(constraint.slot_count):
        total += dot(vector(constraint.jacobian[place, row]), vector(constraint.response[place, column]))
    return total


@inline
def velocities(contacts: Contacts, constraint: Constraint, first: bool) -> Vector:
    """With `first`, those at the start of the step."""
    total = ZERO
    for place in range(constraint.slot_count):
        rows, slot = constraint.jacobian[place], contacts.slots[constraint.slots[place]]
        velocity = vector(slot.first_velocity) if first else vector(slot.velocity)
        total = add(
            total, (dot(vector(rows[0]), velocity), dot(vector(rows[1]), velocity), dot(vector(rows[2]), velocity))
        )
    return total


@inline
def residuals(contacts: Contacts, constraint: Constraint) -> Vector:
    compliance, load = constraint.compliance, constraint.load
    given = compliance[0] * load[0], compliance[1] * load[1], compliance[2] * load[2]
    return add(add(velocities(contacts, constraint, False), given), vector(constraint.bias))


@subroutine
def solve(contacts: Contacts) -> None:
    """The constraints' loads are the first guess. The slots' velocities, at first without any loads, end with them."""
    constraints, slots = contacts.constraints, contacts.slots
    for number in range(contacts.counts.constraints):
        constraint = constraints[number]
        for row in range(3):
            for column in range(3):
                constraint.delassus[row, column] = own_mobility(constraint, row, column)
            constraint.delassus[row, row] += constraint.compliance[row] + 1e-30  # a row may be empty
        _accelerate(contacts, constraint, vector(constraint.load))

    _find_islands(contacts)
    for slot in slots:
        store(slot.load, ZERO)
        for _ in range(_MOST_SWEEPS):
            number, change_mps = slot.first_constraint, 0.0
            while number >= 0:
                change_mps, number = (
                    max(change_mps, _relax(contacts, constraints[number])),
                    constraints[number].following,
                )
            if change_mps < _TOLERANCE_MPS:
                break

    for number in range(contacts.counts.constraints):
        constraint = constraints[number]
        for place in range(constraint.slot_count):
            load = slots[constraint.slots[place]].load
            for k in range(3):
                store(load, along(vector(load), constraint.load[k], vector(constraint.jacobian[place, k])))


@inline
def _relax(contacts: Contacts, constraint: Constraint) -> float:
    """Bring one constraint's loads nearer to its equations. Returns how much that changed its velocities."""
    old, delassus, residual = vector(constraint.load), constraint.delassus, residuals(contacts, constraint)
    if constraint.parent == NO_PARENT:
        new = along(old, -1 / delassus[0, 0], residual)
        constraint.at_limit = norm(new) > constraint.limit
        new = scale(constraint.limit / norm(new), new) if constraint.at_limit else new
    else:
        constraint.load[0] = push = max(old[0] - residual[0] / delassus[0, 0], 0.0)
        _, x, y = along(residual, push - old[0], vector(delassus[0]))
        limit = constraint.limit * contacts.constraints[constraint.parent].load[0]
        inverse = 1 / (delassus[1, 1] * delassus[2, 2] - delassus[1, 2] ** 2)
        first = old[1] - inverse * (delassus[2, 2] * x - delassus[1, 2] * y)
        second = old[2] - inverse * (delassus[1, 1] * y - delassus[1, 2] * x)
        constraint.at_limit = not planar_norm(first, second) < limit
        if constraint.at_limit:
            # The same step in both directions, or friction would end up askew to the slip.
            step = 1 / (max(delassus[1, 1], delassus[2, 2]) + abs(delassus[1, 2]))
            first, second = old[1] - step * x, old[2] - step * y
            kept = limit / max(planar_norm(first, second), limit, 1e-30)
            first, second = kept * first, kept * second
        new = push, first, second
    change = subtract(new, old)
    store(constraint.load, new)
    _accelerate(contacts, constraint, change)
    return max(abs(change[0]) * delassus[0, 0], abs(change[1]) * delassus[1, 1], abs(change[2]) * delassus[2, 2])


@inline
def _accelerate(contacts: Contacts, constraint: Constraint, load: Vector) -> None:
    for place in range(constraint.slot_count):
        velocity, rows = contacts.slots[constraint.slots[place]].velocity, constraint.response[place]
        for axis in range(3):
            velocity[axis] += load[0] * rows[0, axis] + load[1] * rows[1, axis] + load[2] * rows[2, axis]


@inline
def _find_islands(contacts: Contacts) -> None:
    """List each island's constraints under one of its slots, so that what lies still is done after a sweep."""
    slots, constraints = contacts.slots, contacts.constraints
    for number in range(len(slots)):
        slots[number].island, slots[number].first_constraint = number, -1
    for number in range(contacts.counts.constraints):
        joined = constraints[number].slots
        for place in range(1, constraints[number].slot_count):
            slots[_island(contacts, joined[place])].island = _island(contacts, joined[0])
    for number in range(contacts.counts.constraints - 1, -1, -1):
        island = slots[_island(contacts, constraints[number].slots[0])]
        constraints[number].following, island.first_constraint = island.first_constraint, number


@inline
def _island(contacts: Contacts, slot: int) -> int:
    while contacts.slots[slot].island != slot:
        slot = contacts.slots[slot].island
    return slot
