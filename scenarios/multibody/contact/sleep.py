"""Most objects lie still most of the time. Those keep their points and forces, and cost no search and no solving."""

from collect_base.jit import inline
from scenarios.multibody.contact.memory import FIXED, RIGID, Body, Contacts, Point

# A body may sleep once its fastest point has been so slow for so many steps.
_STILL_MPS, _STILL_STEPS = 1e-6, 50


@inline
def is_at_rest(body: Body) -> bool:
    return body.kind == FIXED or body.sleeps


@inline
def is_asleep(contacts: Contacts, point: Point) -> bool:
    return is_at_rest(contacts.bodies[point.body_a]) and is_at_rest(contacts.bodies[point.body_b])


@inline
def note_speed(body: Body, fastest_mps: float) -> None:
    body.still_steps = min(body.still_steps + 1, _STILL_STEPS) if fastest_mps < _STILL_MPS else 0


@inline
def choose_sleepers(contacts: Contacts) -> None:
    """Once the step's points are found. What is within reach of a waking body wakes, before it is touched."""
    for body in contacts.bodies:
        body.sleeps = body.kind == RIGID and body.still_steps == _STILL_STEPS
    spreads = True
    while spreads:
        spreads = False
        for number in range(contacts.counts.points):
            a, b = contacts.bodies[contacts.points[number].body_a], contacts.bodies[contacts.points[number].body_b]
            if (a.sleeps or b.sleeps) and is_at_rest(a) != is_at_rest(b):
                a.sleeps, b.sleeps, spreads = False, False, True
