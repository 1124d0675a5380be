"""Runs a few programs of a launch on the interpreter, to see whether the solver's point is real."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import suppress

import numpy as np

import tritonir.interpreter.ops  # noqa: F401
from tritonir.dialects import access_of
from tritonir.interpreter.choices import Choices
from tritonir.interpreter.machine import Machine, Step
from tritonir.interpreter.runs import RunOptions
from tritonir.ir import Operation, Value
from tritonir.launches.arguments import Grid
from tritonir.launches.dtypes import dtype_of
from tritonir.validation.program import Program

_MOST_BLOCKS = 20_000
_MOST_BLOCKS_OF_A_SLICE = 300_000


class Seen(Exception):
    """Raised by whoever follows a replay, once it has what it came for."""


class Replay(Machine):
    """With `targets`, only they and what their addresses and masks need are run.

    Then a loop that carries none of that runs just its trip in `trips`.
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

    @property
    def is_whole(self) -> bool:
        return self._needed is None

    def play(self, programs: Sequence[Grid], choices: Choices | None = None) -> bool:
        """Whether it was `Seen`. A program that cannot be run, or runs for long, just stops."""
        most = _MOST_BLOCKS if self.is_whole else _MOST_BLOCKS_OF_A_SLICE
        try:
            self.launch(self._launch, RunOptions(programs), choices, most)
        except Seen:
            return True
        return False

    def _steps(self, op: Operation) -> list[Step]:
        needed = self._needed
        carries_nothing = needed is not None and op in needed and needed.isdisjoint(op.results)
        if carries_nothing and op.name == "scf.for" and op in self._trips:
            return [self._one_trip(op, self._trips[op])]
        steps = super()._steps(op)
        if needed is not None and op in self._targets:
            steps.insert(0, self._making_up([v for v in op.operands if v not in needed]))
        return [*steps, self.callbacks[op]] if steps and op in self.callbacks else steps

    def _one_trip(self, loop: Operation, trip: int) -> Step:
        counter = loop.regions[0].entry.arguments[0]

        def step() -> None:
            start, stop, stride = (int(self.values[bound]) for bound in loop.operands[:3])
            if stride > 0 and start + trip * stride < stop:
                self.assign([counter], [dtype_of(counter.type).type(start + trip * stride)])
                self.run(loop.regions[0])

        return step

    def _making_up(self, values: list[Value]) -> Callable[[], None]:
        zeros = dict.fromkeys(values)
        for value in values:
            with suppress(KeyError):
                zeros[value] = np.zeros(value.type.shape, dtype_of(value.type))
        return lambda: self.values.update(zeros)


def _is_data(op: Operation, value: Value) -> bool:
    """Whether the operand has no say in where an access goes."""
    access = access_of(op)
    if access is None or value in (access.address, access.offsets, access.mask):
        return False
    return value in access.data or value in (op.operand("other"), op.operand("barrier"))
