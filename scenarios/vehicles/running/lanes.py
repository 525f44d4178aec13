"""Vehicles on rigid ground that advance together, each in a SIMD lane of one kernel."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, cast
from weakref import WeakKeyDictionary

import numpy as np

from collect_base.lanes.program import ARGUMENTS, RESULTS, STAMP, Program, flattened, program_for, usual_width
from collect_base.types import Floats
from scenarios.convoy import Convoy
from scenarios.multibody.compiled.stepper import CompiledStepper
from scenarios.multibody.exchange import integrate
from scenarios.vehicles.running.core_world import CoreWorld
from scenarios.vehicles.running.site import Site
from scenarios.vehicles.running.world import MOST_STEPS_AT_ONCE
from scenarios.world import World

# A step of all lanes takes about as long as so many single steps.
_BREAK_EVEN = 2.0
# The kernel's first arguments, in a frame
_FIRST, _COMMANDS, _COUNT, _SIZE, _ONLY_LOOK = range(ARGUMENTS, ARGUMENTS + 5)
_COMMAND_SIZE = 4


class _Seat(NamedTuple):
    """What a world needs to take a lane, for as long as it has this site."""

    site: Site
    program: Program | None


class LaneConvoy(Convoy):
    """Compiling takes some seconds. Unless it `compiles`, it uses lanes only where the kernel cache has them."""

    SIZE = 8

    def __init__(self, compiles: bool = True, width: int | None = None) -> None:
        self._compiles, self._width = compiles, width or usual_width()
        self._seats: WeakKeyDictionary[CoreWorld, _Seat] = WeakKeyDictionary()
        self._lanes: dict[tuple[Program, int], _Lanes] = {}

    def advance(self, worlds: Sequence[World], commands: Sequence[Floats], then_look: bool = False) -> None:
        by_program: dict[Program | None, list[tuple[CoreWorld, Floats]]] = defaultdict(list)
        for world, its_commands in zip(cast(Sequence[CoreWorld], worlds), commands, strict=True):
            is_moving = len(worlds) > _BREAK_EVEN and len(its_commands) and not world.end
            by_program[self._program_of(world) if is_moving else None].append((world, its_commands))
        for program, members in by_program.items():
            for number, batch in enumerate(itertools.batched(members, self._width)):
                its_worlds, blocks = zip(*batch, strict=True)
                counts = list(map(len, blocks))
                if program is None or sum(counts) <= _BREAK_EVEN * max(counts):
                    super().advance(its_worlds, blocks, then_look)
                    continue
                if not (lanes := self._lanes.get((program, number))):
                    lanes = self._lanes[program, number] = _Lanes(program)
                lanes.advance(its_worlds, blocks, counts)
                if then_look:
                    lanes.look(its_worlds)

    def observe(self, worlds: Sequence[World], names: Iterable[str]) -> dict[str, Any]:
        vehicles = cast(Sequence[CoreWorld], worlds)
        own = np.array([each.moment() for each in vehicles]).T
        single, places, types = own.astype(np.float32, order="C"), vehicles[0].places, vehicles[0].channel_types
        seen: dict[str, Any] = {}
        for name in names:
            if name not in places:
                seen |= super().observe(worlds, [name])
            else:
                seen[name] = own[places[name]].astype(types[name]) if name in types else single[places[name]]
        return seen

    def _program_of(self, world: CoreWorld) -> Program | None:
        seat = self._seats.get(world)
        if not (seat and seat.site is world.site):
            stepper = cast(CompiledStepper, world.stepper)
            replaced, variant = {integrate: stepper.write_step}, stepper.structure
            program = program_for(world.kernel, _arguments(world), replaced, variant, self._width, self._compiles)
            seat = self._seats[world] = _Seat(world.site, program)
        return seat.program


def _arguments(world: CoreWorld) -> tuple[Any, ...]:
    machine = world.machine._replace(call=cast(Any, world.stepper).records)
    return 0, np.zeros((0, _COMMAND_SIZE)), False, world.rows, machine, world.site, world.setup.support.record


class _Lanes:
    """The memory of one program's lanes. A world that keeps its lane need not have its parameters copied again."""

    def __init__(self, program: Program) -> None:
        self._run, self._shadow = program.run, program.new_shadow()
        self._frames = np.zeros((program.width, program.frame_size))
        self._commands = np.zeros((program.width, MOST_STEPS_AT_ONCE * _COMMAND_SIZE))
        self._addresses = self._frames.ctypes.data, self._shadow.ctypes.data
        # For each lane: the site and the footing's record that its frame has, and its stamp
        self._seated: list[tuple[object, object, int]] = [(None, None, 0)] * program.width

    def advance(self, worlds: Sequence[CoreWorld], commands: Sequence[Floats], counts: Sequence[int]) -> None:
        """As `World.advance` does for each."""
        rounded = np.zeros((len(worlds), max(counts), max(each.shape[1] for each in commands)), np.float32)
        for lane, its_commands in enumerate(commands):
            rounded[lane, : counts[lane], : its_commands.shape[1]] = its_commands
        exact, most = rounded.astype(float), worlds[0].setup.support.steps_at_once(worlds[0].tick_s)
        most = min(most or MOST_STEPS_AT_ONCE, MOST_STEPS_AT_ONCE)
        for done in range(0, max(counts), most):
            self._command(exact[:, done : done + most])
            steps = [0 if world.end else min(count - done, most) for world, count in zip(worlds, counts, strict=True)]
            for world, result in self._take_steps(worlds, steps, only_look=False):
                world.keep(*result)
        for lane, world in enumerate(worlds):
            world.last_command = exact[lane, counts[lane] - 1, : commands[lane].shape[1]]
        self._command(exact[range(len(worlds)), np.subtract(counts, 1), None])

    def look(self, worlds: Sequence[CoreWorld]) -> None:
        """After `advance`, which leaves the last commands in place."""
        before = [world.state_bytes.copy() for world in worlds]
        for world, (_, taken, status) in self._take_steps(worlds, [not each.end for each in worlds], only_look=True):
            world.see(taken, status)
        for world, state in zip(worlds, before, strict=True):
            world.state_bytes[:] = state

    def _command(self, commands: Floats) -> None:
        self._frames[:, _SIZE], flat = commands.shape[2], commands.reshape(len(commands), -1)
        self._commands[: len(flat), : flat.shape[1]] = flat

    def _take_steps(
        self, worlds: Sequence[CoreWorld], steps: Sequence[int], only_look: bool
    ) -> list[tuple[CoreWorld, list[int]]]:
        frames, heads = self._frames, []
        for lane, (world, count) in enumerate(zip(worlds, steps, strict=True)):
            support, (site, record, stamp) = world.setup.support, self._seated[lane]
            support.prepare_step(world.tick, world.stepper.exchange)
            if site is not world.site or record is not support.record:
                self._seated[lane] = world.site, support.record, (stamp := stamp + 1)
                frames[lane, _ONLY_LOOK:] = flattened(_arguments(world))[_ONLY_LOOK - ARGUMENTS :]
                frames[lane, _COMMANDS] = self._commands[lane].ctypes.data
            heads.append((stamp if count > 0 else 0, world.tick, count))
        frames[len(worlds) :, STAMP], frames[:, _ONLY_LOOK] = 0, only_look
        frames[: len(worlds), STAMP], frames[: len(worlds), _FIRST], frames[: len(worlds), _COUNT] = zip(
            *heads, strict=True
        )
        self._run(*self._addresses)
        results = frames[:, RESULTS].astype(int).tolist()
        return [(world, result) for world, count, result in zip(worlds, steps, results, strict=False) if count > 0]
