"""Runs a few programs of a launch on the interpreter, to see whether the solver's point is real."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from math import inf
from time import thread_time

import numpy as np

import tritonir.interpreter.ops  # noqa: F401
from tritonir.diagnostics import TritonIRError
from tritonir.dialects import access_of
from tritonir.interpreter.choices import Choices
from tritonir.interpreter.machine import Machine, Step
from tritonir.interpreter.runs import RunOptions
from tritonir.ir import Block, Operation, Region, Value
from tritonir.launches.arguments import Grid
from tritonir.launches.dtypes import Array, dtype_of
from tritonir.semantics.terms import Term, constant
from tritonir.validation.elements import Element, Scope, loops_around
from tritonir.validation.evaluation import evaluate
from tritonir.validation.program import Program
from tritonir.validation.slices import Part
from tritonir.validation.tables import not_followed

_MOST_BLOCKS = 20_000
_MOST_BLOCKS_OF_A_SLICE = 300_000
_MOST_SPINS = 500
_LATE_TRIP = 10_000
_TRIPS_BEFORE = 100


class Seen(Exception):
    """Raised by whoever follows a replay, once it has what it came for."""


class _OutOfTime(Exception):
    pass


def first_lane(lanes: Array) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(lanes.argmax(), lanes.shape)))


class Replay(Machine):
    """With `targets`, only they and what their addresses and masks need are run.

    Then a loop that carries none of that runs just its trip in `trips`. If that trip is very late,
    a loop that does carry some starts shortly before it, from the closed forms of those values.
    """

    def __init__(
        self,
        program: Program,
        targets: Iterable[Operation] = (),
        trips: Mapping[Operation, int] | None = None,
    ) -> None:
        assert program.inputs.launch is not None
        self._launch, self._trips, self._targets = program.inputs.launch, trips or {}, set(targets)
        wanted = [value for op in self._targets for value in op.operands if not _is_data(op, value)]
        self._needed = program.slicer.needed(wanted, self._targets) if self._targets else None
        only: Container[Operation] = {
            op
            for op in program.module.walk()
            if op.name != "tt.print"
            and (self._needed is None or op in self._needed or op in self._targets)
        }
        super().__init__(program.module, only)
        self.callbacks: dict[Operation, Step] = {}
        """What to do after each run of an op."""
        self._symbolic, self._deadline, self.finished = program, inf, 0
        loops = program.module.walk("scf.while")
        self._spins = {
            loop.regions[0].entry: 0 for loop in loops if any(map(_polls, loop.regions[0].entry))
        }

    @property
    def is_whole(self) -> bool:
        return self._needed is None

    def play(
        self, programs: Sequence[Grid], choices: Choices | None = None, seconds: float = inf
    ) -> bool:
        """Whether it was `Seen`. A program that cannot be run, or runs for long, just stops.

        All stop after these `seconds` of CPU time. `finished` counts those that got to their end.
        """
        self._deadline, self.finished = thread_time() + seconds, 0
        most = _MOST_BLOCKS if self.is_whole else _MOST_BLOCKS_OF_A_SLICE
        try:
            self.launch(self._launch, RunOptions(programs), choices, most)
        except Seen:
            return True
        except _OutOfTime:
            pass
        return False

    def _run_program(self, body: Region) -> None:
        self._spins = dict.fromkeys(self._spins, 0)
        super()._run_program(body)
        self.finished += 1

    def _run_block(self, block: Block) -> None:
        if self._deadline < inf and thread_time() > self._deadline:
            raise _OutOfTime
        if block in self._spins:
            self._spins[block] += 1
            if self._spins[block] > _MOST_SPINS:
                raise TritonIRError("the program waits for one that has not run")
        super()._run_block(block)

    def _steps(self, op: Operation) -> list[Step]:
        needed = self._needed
        carries_nothing = needed is not None and op in needed and needed.isdisjoint(op.results)
        if carries_nothing and op.name == "scf.for" and op in self._trips:
            return [self._some_trips(op, self._trips[op], {})]
        if needed and op in needed and (carried := self._closed_forms(op, needed)):
            return [self._some_trips(op, self._trips[op] - _TRIPS_BEFORE, carried)]
        steps = super()._steps(op)
        if needed is not None and op in self._targets:
            steps.insert(0, self._making_up([v for v in op.operands if v not in needed]))
        return [*steps, self.callbacks[op]] if steps and op in self.callbacks else steps

    def _closed_forms(self, loop: Operation, needed: Container[Part]) -> dict[Value, Term]:
        is_outermost = loop.name == "scf.for" and not loops_around(loop)
        if not is_outermost or self._trips.get(loop, 0) < _LATE_TRIP:
            return {}
        program, scope = self._symbolic, Scope((constant(self._trips[loop] - _TRIPS_BEFORE),))
        carried = [value for value in loop.regions[0].entry.arguments[1:] if value in needed]
        found = {v: program.at(Element(v, program.lanes(v.type.shape), scope)) for v in carried}
        return {} if not_followed(*found.values()) else found

    def _some_trips(self, loop: Operation, first: int, closed: Mapping[Value, Term]) -> Step:
        body, (counter, *carried) = loop.regions[0], loop.regions[0].entry.arguments

        def step() -> None:
            start, stop, stride = (int(self.values[bound]) for bound in loop.operands[:3])
            self.assign(list(closed), list(map(self._data_of, closed, closed.values())))
            for count in (
                range(start, stop, stride)[first : self._trips[loop] + 1] if stride > 0 else ()
            ):
                self.assign([counter], [dtype_of(counter.type).type(count)])
                self.copy(carried, self.run(body).operands)

        return step

    def _data_of(self, value: Value, term: Term) -> Array:
        shape, program = value.type.shape, self._symbolic
        point = dict(zip(program.lanes(shape), np.ix_(*map(np.arange, shape)), strict=True))
        point |= {own: np.array([n]) for own, n in zip(program.ids, self.program, strict=True)}
        data = evaluate(term, point).astype(np.int64).astype(dtype_of(value.type))
        return np.broadcast_to(data, shape) if shape else data[0]

    def _making_up(self, values: list[Value]) -> Callable[[], None]:
        zeros = dict.fromkeys(values)
        for value in values:
            with suppress(KeyError):
                zeros[value] = np.zeros(value.type.shape, dtype_of(value.type))
        return lambda: self.values.update(zeros)


def _polls(op: Operation) -> bool:
    access = access_of(op)
    return bool(access and (access.is_atomic or op.attr("isVolatile")))


def _is_data(op: Operation, value: Value) -> bool:
    """Whether the operand has no say in where an access goes."""
    access = access_of(op)
    if access is None or value in (access.address, access.offsets, access.mask):
        return False
    return value in access.data or value in (op.operand("other"), op.operand("barrier"))
