"""Finds the results of a launch that depend on a choice, by running it with other choices."""

from __future__ import annotations

from collections.abc import Container, Sequence
from functools import cached_property

import numpy as np

import tritonir.interpreter.ops  # noqa: F401
from tritonir.interpreter.choices import FIXED_ROUNDS, Choices, Freedom
from tritonir.interpreter.comparison import NOWHERE, differing, within
from tritonir.interpreter.machine import Machine
from tritonir.interpreter.runs import RunOptions, RunResult
from tritonir.interpreter.tolerances import Tolerance, close, rounding_floor
from tritonir.ir import Module, Operation
from tritonir.launches.arguments import Grid
from tritonir.launches.dtypes import Array, bits_of, is_float
from tritonir.launches.launch import Launch
from tritonir.launches.memory import Memory

# An element can come out the same by chance, so a search goes on while it finds any.
_PATIENCE = 10
_MOST_ROUNDS = 64


class Behaviours:
    """`usual` is the interpreter's run of these programs with the usual choices, if made.

    `mixed` has the addresses of the buffers in which another order gave other values, and not
    only the same ones in other places.
    """

    def __init__(
        self,
        module: Module,
        launch: Launch,
        programs: Sequence[Grid] | None,
        usual: RunResult | None = None,
    ) -> None:
        self.module = module
        self.mixed: set[int] = set()
        self._launch = launch
        self._options = RunOptions(programs)
        if usual is None:
            self._machine.launch(launch.bind(module.kernel), self._options)
            self.memory, self.choices = self._machine.memory, self._machine.choices
        else:
            self.memory, self.choices = usual.memory, usual.choices
        self._most_blocks = 4 * (usual.longest_program if usual else self._machine.longest) + 1000
        self._found = dict.fromkeys(Freedom, NOWHERE)
        self._rounds = dict.fromkeys(Freedom, 0)

    @cached_property
    def rounding(self) -> Tolerance:
        return Tolerance(floor=rounding_floor(self.module))

    def depending_on(self, *freedoms: Freedom) -> Array:
        """The elements that have been seen to."""
        for freedom in freedoms:
            while self._has(freedom) and self._rounds[freedom] < FIXED_ROUNDS:
                self._try_another(freedom)
        return np.unique(np.concatenate([NOWHERE, *(self._found[each] for each in freedoms)]))

    def settled(self, elements: Array, *freedoms: Freedom) -> Array:
        """Those of the elements that no choice is found to change, after a longer search."""
        if len(elements):
            elements = np.setdiff1d(elements, self.depending_on(*freedoms))
        for freedom in filter(self._has, freedoms):
            idle = 0
            while len(elements) and idle < _PATIENCE and self._rounds[freedom] < _MOST_ROUNDS:
                left = np.setdiff1d(elements, self._try_another(freedom))
                idle, elements = (idle + 1 if len(left) == len(elements) else 0), left
        return elements

    def blame(self, element: int, *freedoms: Freedom) -> tuple[Operation, Freedom]:
        """An op whose choice changes an element that depends on one."""
        freedom = next(each for each in freedoms if element in self._found[each])
        ops = [op for op, own in self.choices.made.items() if own is freedom]
        while len(ops) > 1:
            half = ops[: len(ops) // 2]
            runs = (self._run(freedom, round, half) for round in range(FIXED_ROUNDS))
            matters = any(element in self._changed(memory, freedom) for memory in runs)
            ops = half if matters else ops[len(half) :]
        return ops[0], freedom

    def _has(self, freedom: Freedom) -> bool:
        return freedom in self.choices.made.values()

    def _try_another(self, freedom: Freedom) -> Array:
        memory = self._run(freedom, self._rounds[freedom])
        self._rounds[freedom] += 1
        changed = self._changed(memory, freedom)
        self._found[freedom] = np.union1d(self._found[freedom], changed)
        if freedom is Freedom.ORDER and len(changed):
            self.mixed |= with_other_values(differing(self.memory, memory), self.memory, memory)
        return changed

    def _changed(self, memory: Memory, freedom: Freedom) -> Array:
        """A sum in another order is the same result, though it rounds in another way."""
        return differing(self.memory, memory, self.rounding if freedom is Freedom.ORDER else None)

    def _run(
        self, freedom: Freedom, round: int, only: Container[Operation] | None = None
    ) -> Memory:
        launch, choices = self._launch.bind(self.module.kernel), Choices(freedom, round, only)
        self._machine.launch(launch, self._options, choices, self._most_blocks)
        return self._machine.memory

    @cached_property
    def _machine(self) -> Machine:
        return Machine(self.module, {op for op in self.module.walk() if op.name != "tt.print"})


def with_other_values(
    elements: Array, first: Memory, second: Memory, tolerance: Tolerance | None = None
) -> set[int]:
    """The addresses of the buffers in which some elements differ by more than their order."""
    found = set()
    for allocation in first.allocations.values():
        if len(own := within(elements, allocation)):
            left, right = (_sorted(each.load(own, allocation.dtype)) for each in (first, second))
            same = bits_of(left) == bits_of(right)
            if tolerance and is_float(left.dtype):
                same = close(left, right, tolerance, left)
            if not same.all():
                found.add(allocation.address)
    return found


def _sorted(values: Array) -> Array:
    numbers = values.astype(np.float64) if is_float(values.dtype) else values
    return values[np.lexsort((bits_of(values), numbers))]
