"""A running vehicle on any backend: its rows and its observations."""

import dataclasses
from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from collect_base.records import Row, column_names, row_type
from collect_base.types import Columns, Floats, Json, Structured
from drivers.route import Route
from drivers.start import Start
from scenarios.channels.channel import Channel
from scenarios.channels.sight.figure import Figure
from scenarios.channels.sight.scan import POSE_COLUMNS
from scenarios.health.endings import ROLLOVER
from scenarios.health.statuses import END_REASONS, RUNNING
from scenarios.vehicles.body import Body
from scenarios.vehicles.running.course import Following, new_course
from scenarios.vehicles.running.history import History
from scenarios.vehicles.running.journey import Journey, journey_notes
from scenarios.vehicles.running.site import new_site
from scenarios.vehicles.running.support import Support
from scenarios.vehicles.running.surroundings import Surroundings
from scenarios.world import End, World
from terrain import Ground

MOST_STEPS_AT_ONCE = 1000


@dataclasses.dataclass(frozen=True)
class Setup:
    """What a vehicle's world needs beside its model. `recorded` gives the first row's step, and the rows' interval."""

    support: Support
    step_s: float
    recorded: range
    channels: Sequence[Channel[Any]] = ()
    episode_id: str = ""
    end_at: Collection[str] = (ROLLOVER,)
    start: Start | None = None
    goal_m: complex | None = None
    stored_columns: Collection[str] = ("pos_x_m",)
    figure: Callable[[], Figure] | None = None
    looks: Json = dataclasses.field(default_factory=dict)

    @property
    def ground(self) -> Ground:
        return self.support.ground

    @property
    def reads_rows_at_once(self) -> bool:
        """Since a channel looks at ground that will have changed."""
        return self.support.DEFORMS and any(channel.READS_THE_WORLD for channel in self.channels)


class VehicleWorld(World):
    """A tick is a physics step. A row belongs to the start of its step, and has the loads that act over it."""

    route: Route | None

    def __init__(self, setup: Setup, row: type[Row], body: Body) -> None:
        super().__init__(setup.step_s, 3)
        self.setup, self.site = setup, new_site(setup.ground, setup.step_s, setup.recorded, body, setup.end_at)
        self.journey, self.route = Journey(), None
        self.places = {name: place for place, name in enumerate(column_names(row))}
        self.rows = np.zeros(MOST_STEPS_AT_ONCE // setup.recorded.step + 2, row_type(row))
        self._values = self.rows.view(float).reshape(len(self.rows), -1)
        self._history = History(self.places, setup.stored_columns, setup.channels, setup.episode_id)
        self.surroundings = Surroundings(setup.support, setup.figure, setup.looks)
        self._rendered: tuple[float, Any] = 0.0, 0.0
        self.channel_types = self._history.types
        self._channel_of = {field.name: number for number, each in enumerate(setup.channels) for field in each.fields()}
        # What is known of the present moment: its row, and by their numbers what the channels have read of it
        self._present: Floats | None = None
        self._channels_now: dict[int, Columns] = {}

    @abstractmethod
    def _take_steps(self, commands: Floats, only_look: bool, rows: Structured) -> tuple[int, int, int]:
        """Take some of these steps from `tick` on. Returns the first not taken, how many `rows` it wrote, and a status.

        With `only_look` it writes the first step's row whether that is due or not, and changes nothing.
        """

    @abstractmethod
    def notes(self) -> Json:
        """For the sidecar."""

    def take_route(self, route: Route) -> None:
        """From now on, and afresh."""
        setup, steering = self.setup, self.journey.following.steering
        self.route, self.journey.following = route, Following(steering=steering)
        self.site = self.site._replace(course=new_course(route, setup.end_at, setup.ground, setup.step_s))
        self._forget_present()

    def journey_notes(self) -> Json:
        route = {"route_waypoints": list(map(list, self.route.waypoints))} if self.route else {}
        return journey_notes(self.journey) | route

    def finish(self, outcome: str) -> None:
        """After one more step, so that the present moment gets its row."""
        self.advance(self.last_command[None])
        super().finish(outcome)

    def forget_rows(self) -> None:
        self.journey.first_rollback[:] = self.journey.first_body_touch[:] = np.nan
        self._history.restart(self.surroundings)

    def picture(self) -> Any:
        """From behind. Its wheels have turned at their present rates since the last one."""
        from scenarios.channels.sight.onlooker import chasing, watched

        eyes, (last_s, spins_rad) = self.surroundings.eyes, self._rendered
        self._rendered = self.time_s, spins_rad + (self.time_s - last_s) * np.array(self.exact(*eyes.figure.spins))
        row = np.append(self.exact(*POSE_COLUMNS, *eyes.figure.joints), self._rendered[1])
        return watched(eyes, chasing(eyes, row[:3], *self.exact("yaw_rad")), row)

    def close(self) -> None:
        self.surroundings.close()

    def look(self) -> None:
        if self._present is None and not self.end:
            self.see(*self._take_steps(self.last_command[None], True, self.rows)[1:])

    def see(self, taken: int, status: int) -> None:
        """Take in what a look has found."""
        if taken:
            self._present = self._values[:1].copy()
        else:
            self.end = End(END_REASONS[status], self.tick)

    def keep(self, tick: int, taken: int, status: int) -> None:
        """Take in what some steps have given."""
        self.tick = tick
        self._forget_present()
        if taken:
            self._history.add(self._values[:taken].copy())
        if status != RUNNING:
            self.end = End(END_REASONS[status], tick)

    def moment(self) -> Floats:
        """The row to observe, with the world's own columns at their `places`."""
        self.look()
        return (self._history.last_batch if self._present is None else self._present)[-1]

    def value(self, name: str) -> Any:
        moment, recorded, types = self.moment(), self.setup.recorded, self.channel_types
        if name in self.places:
            return np.array(moment[self.places[name]], types.get(name, np.float32))
        if name in types:
            number = self._channel_of[name]
            seen = self._history.observed(number, self._channel_now(number)[name][-1], name, self.surroundings)
            return seen if types[name].hasobject else np.array(seen, types[name].base)
        last_row = (self.tick - bool(self.end) - recorded.start) // recorded.step
        if name == "sample_index":
            return np.array(last_row, np.int32)
        return np.array(round((recorded.start + last_row * recorded.step if self.end else self.tick) * self.tick_s, 10))

    def exact(self, *names: str) -> list[float]:
        """As `value`, for fields of the row, in double precision."""
        values = self.moment().tolist()
        return [values[self.places[name]] for name in names]

    def catch_up(self) -> None:
        self._history.catch_up(self.surroundings)

    def columns(self, first_step: int) -> Columns:
        """The world's own and its channels', from this step's row on."""
        recorded = self.setup.recorded
        columns = self._history.columns((first_step - recorded.start) // recorded.step, self.surroundings)
        steps = first_step + recorded.step * np.arange(len(columns["pos_x_m"]))
        return {"time_s": (steps * self.tick_s).round(10), **columns}

    def _advance(self, commands: Floats) -> None:
        first, stop = self.tick, self.tick + len(commands)
        while self.tick < stop and not self.end:
            done = self.tick - first
            self.keep(*self._take_steps(commands[done : done + MOST_STEPS_AT_ONCE], False, self.rows))
            if self.setup.reads_rows_at_once:
                self.catch_up()

    def _forget_present(self) -> None:
        self._present, self._channels_now = None, {}

    def _channel_now(self, number: int) -> Columns:
        if number not in self._channels_now:
            recorded, holds = self.setup.recorded, self.setup.channels[number].HOLDS_BETWEEN_ROWS
            is_read = not (holds and (self.tick - recorded.start) % recorded.step)
            present, alone = self._present if is_read else None, not (holds or self.end)
            self._channels_now[number] = self._history.peek(number, present, self.surroundings, alone)
        return self._channels_now[number]
