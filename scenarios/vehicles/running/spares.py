"""A vehicle that a world has done with serves the next one of its design, which then need not assemble it."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from scenarios.multibody.compiled.stepper import CompiledStepper
from scenarios.multibody.stepper import Stepper
from scenarios.vehicles.contact.hull import Hull


class Built[Model](NamedTuple):
    """`vehicle` is the kernel's parameters, and `at_first` the stepper's state in the design pose."""

    key: object
    model: Model
    vehicle: Any
    stepper: Stepper
    at_first: Any


_spares: deque[Built[Any]] = deque(maxlen=4)


def built[Model](key: object, build: Callable[[], tuple[Model, Any, Stepper]]) -> Built[Model]:
    """In its design pose. `key` is all that decides what `build` gives."""
    while _spares:
        if (spare := _spares.pop()).key == key:
            spare.vehicle.hull = Hull()
            spare.stepper.restore(spare.at_first)
            spare.stepper.write()
            return spare
    model, vehicle, stepper = build()
    return Built(key, model, vehicle, stepper, stepper.save())


def give_back(spare: Built[Any]) -> None:
    """Chrono's own steppers remember more than they can save."""
    if isinstance(spare.stepper, CompiledStepper):
        _spares.append(spare)
