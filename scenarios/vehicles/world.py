"""A running vehicle on any backend: its rows, its channels and its observations."""

import cmath
import dataclasses
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from collect_base.records import Row, column_names, row_type
from collect_base.types import Columns, Floats, Json, Structured
from scenarios.channels.patch import PATCH, Patch
from scenarios.channels.readers import Readers
from scenarios.health.statuses import END_REASONS, RUNNING
from scenarios.vehicles.body import Body
from scenarios.vehicles.course import new_course
from scenarios.world import End, World
from terrain import Ground
from terrain.surface import sample_grid

_MOST_STEPS_AT_ONCE = 1000
_MOST_UNREAD = 12


@dataclasses.dataclass(frozen=True)
class Setup:
    """What a vehicle's world needs beside its model. `recorded` gives the first row's step, and the rows' interval."""

    ground: Ground
    step_s: float
    recorded: range
    round_actions: bool = False
    sensors: Readers = dataclasses.field(default_factory=Readers)
    patch: Patch | None = None


class Stretch(NamedTuple):
    """Some rows. `values` has a column for each field of the world's row.

    Once the sensors have read them they are kept in single precision, as they will be stored.
    """

    values: NDArray[np.floating]
    patches_m: NDArray[np.float32] | None


class History(NamedTuple):
    """`sensed` has the sensors' columns for the first `read` stretches, in parts of its own."""

    stretches: Sequence[Stretch]
    sensed: Sequence[Columns]
    read: int
    sensors: Readers


class VehicleWorld(World):
    """A tick is a physics step. A row belongs to the start of its step, and has the loads that act over it."""

    def __init__(self, setup: Setup, row: type[Row], body: Body) -> None:
        super().__init__(setup.step_s, 3, setup.round_actions)
        self.setup, self.course = setup, new_course(setup.ground, setup.step_s, setup.recorded, body)
        self._places = {name: place for place, name in enumerate(column_names(row))}
        self._rows = np.zeros(_MOST_STEPS_AT_ONCE // setup.recorded.step + 2, row_type(row))
        self._values = self._rows.view(float).reshape(len(self._rows), -1)
        self._stretches: list[Stretch] = []
        self._sensed: list[Columns] = []
        self._read, self._sensors = 0, setup.sensors.copy()
        # What is known of the present moment: its row, that in single precision, and the sensors' columns
        self._present: Stretch | None = None
        self._single: NDArray[np.float32] | None = None
        self._sensed_present: Columns | None = None

    @abstractmethod
    def _take_steps(self, commands: Floats, only_look: bool, rows: Structured) -> tuple[int, int, int]:
        """Take some of these steps from `tick` on. Returns the first not taken, how many `rows` it wrote, and a status.

        With `only_look` it writes the first step's row whether that is due or not, and changes nothing.
        """

    @abstractmethod
    def notes(self) -> Json:
        """For the sidecar."""

    def files(self) -> Mapping[str, bytes]:
        return {}

    def look(self) -> None:
        if self._present is None and not self.end:
            _, taken, status = self._take_steps(self.last_command[None], True, self._rows)
            if taken:
                self._present = self._stretch(1)
            else:
                self.end = End(END_REASONS[status], self.tick)

    def value(self, name: str) -> Any:
        if self._single is None:
            self._single = self._moment().values[-1].astype(np.float32)
        if name == "gear":
            return np.array(self._single[self._places[name]], np.int32)
        if name in self._places:
            return np.array(self._single[self._places[name]])
        recorded = self.setup.recorded
        last_row = (self.tick - bool(self.end) - recorded.start) // recorded.step
        if name == "time_s":
            return np.array(
                round((recorded.start + last_row * recorded.step if self.end else self.tick) * self.tick_s, 10)
            )
        if name == "sample_index":
            return np.array(last_row, np.int32)
        if name == PATCH:
            return np.array(self._moment().patches_m)[-1]
        return np.array(self._sensed_now()[name][-1], np.float32)

    def exact(self, *names: str) -> list[float]:
        """As `value`, for fields of the row, in double precision."""
        values = self._moment().values[-1].tolist()
        return [values[self._places[name]] for name in names]

    def catch_up(self) -> None:
        unread = self._stretches[self._read :]
        if self._sensors and unread:
            self._sensed.append(self._sensors.read(self._named(np.concatenate([each.values for each in unread]))))
        self._stretches[self._read :] = [each._replace(values=each.values.astype(np.float32)) for each in unread]
        self._read = len(self._stretches)

    def columns(self, first_step: int) -> tuple[Columns, NDArray[np.float32] | None]:
        """All columns of numbers, and the patches, from this step's row on. Without rows, the sensors' are lacking."""
        self.catch_up()
        recorded, stretches = self.setup.recorded, self._stretches or [self._stretch(0)]
        values = np.concatenate([each.values.T for each in stretches], axis=1).T
        times_s = ((recorded.start + recorded.step * np.arange(len(values))) * self.tick_s).round(10)
        sensed = {name: np.concatenate([part[name] for part in self._sensed]) for name in self._sensors.latest}
        first = (first_step - recorded.start) // recorded.step
        columns = {name: each[first:] for name, each in {"time_s": times_s, **self._named(values), **sensed}.items()}
        patches_m = [each.patches_m for each in stretches if each.patches_m is not None]
        return columns, np.concatenate(patches_m)[first:] if patches_m else None

    def _advance(self, commands: Floats) -> None:
        first, stop = self.tick, self.tick + len(commands)
        self._present = self._single = self._sensed_present = None
        while self.tick < stop and not self.end:
            done = self.tick - first
            self.tick, taken, status = self._take_steps(commands[done : done + _MOST_STEPS_AT_ONCE], False, self._rows)
            if taken:
                self._stretches.append(self._stretch(taken))
            if status != RUNNING:
                self.end = End(END_REASONS[status], self.tick)

    def _history(self) -> History:
        return History(tuple(self._stretches), tuple(self._sensed), self._read, self._sensors.copy())

    def _recall(self, history: History) -> None:
        self._stretches, self._sensed = list(history.stretches), list(history.sensed)
        self._read, self._sensors = history.read, history.sensors.copy()
        self._present = self._single = self._sensed_present = None

    def _moment(self) -> Stretch:
        """Its last row is the one to observe."""
        self.look()
        return self._present or self._stretches[-1]

    def _sensed_now(self) -> Columns:
        """Sensors have a value for each row, and hold it until the next."""
        if self._sensed_present is None:
            moment, recorded = self._moment(), self.setup.recorded
            # A read costs about the same for few rows as for many, so one serves for the unread and the present.
            if len(self._stretches) - self._read > _MOST_UNREAD:
                self.catch_up()
            due = not self.end and (self.tick - recorded.start) % recorded.step == 0
            unread = [each.values for each in [*self._stretches[self._read :], *[moment] * due]]
            self._sensed_present = (
                self._sensors.copy().read(self._named(np.concatenate(unread))) if unread else self._sensors.latest
            )
        return self._sensed_present

    def _named(self, values: NDArray[Any]) -> Columns:
        return dict(zip(self._places, values.T, strict=True))

    def _stretch(self, rows: int) -> Stretch:
        values, patch = self._values[:rows].copy("F"), self.setup.patch
        if patch is None:
            return Stretch(values, None)
        heights_m, first_m = np.empty((rows, *patch.shape)), complex(*patch.first_point_m())
        poses = values[:, [self._places[name] for name in ("pos_x_m", "pos_y_m", "pos_z_m", "yaw_rad")]]
        for grid_m, (x_m, y_m, z_m, yaw_rad) in zip(heights_m, poses.tolist(), strict=True):
            ahead = cmath.rect(1, yaw_rad)
            self._sample_ground(complex(x_m, y_m) + ahead * first_m, ahead * patch.resolution_m, grid_m)
            grid_m -= z_m
        return Stretch(values, heights_m.astype(np.float32))

    def _sample_ground(self, corner_m: complex, step_m: complex, grid_m: Floats) -> None:
        ground = self.setup.ground
        sample_grid(*ground.mesh, corner_m, step_m, grid_m)
