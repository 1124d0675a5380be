"""Finds accesses that break what `--buffer-ops="trust=range"` assumes.

It assumes of a pointer marked `tt.pointer_range = 32` that an active lane whose offset is not
negative in exact arithmetic lies less than 2 GiB above the scalar pointer that the kernel computed.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tritonir.dialects import access_of
from tritonir.interpreter.machine import MEANINGS, Machine, Step
from tritonir.interpreter.ops.access import pointee_size
from tritonir.interpreter.ops.integers import reader
from tritonir.interpreter.ops.shapes import REARRANGING, UNCHANGING
from tritonir.ir import UNKNOWN, Function, IntType, Operation, PointerType, TensorType, Value
from tritonir.launches.dtypes import Data, in_full

_LIMIT = 2**31
_MOVES = frozenset({*UNCHANGING, *REARRANGING})
# Ops that give a negative result only by overflow, if so many leading operands are not negative.
_KEEP_SIGN = {
    **dict.fromkeys(("arith.addi", "arith.muli", "arith.divsi", "arith.minsi", "arith.maxsi"), 2),
    **dict.fromkeys(("arith.shli", "arith.remsi", "arith.extsi", "arith.trunci"), 1),
}


def marked_arguments(kernel: Function) -> list[Value]:
    return [
        argument
        for index, argument in enumerate(kernel.arguments)
        if kernel.argument_attributes(index).get("tt.pointer_range") == 32
    ]


class _Shadow:
    """A second piece of data for some values, which follows them through control flow."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.data: dict[Value, Data] = {}

    def assigned(self, targets: Sequence[Value], sources: Sequence[Value] | None) -> None:
        if sources is not None:
            moved = [self.data.get(source) for source in sources]
            self.data.update(zip(targets, moved, strict=True))

    def _moved(self, op: Operation) -> Step:
        data, (source,), (result,) = self.data, op.operands, op.results
        move = MEANINGS["tt.splat" if op.name == "tt.bitcast" else op.name](op, self.machine)

        def step() -> None:
            found = data.get(source)
            data[result] = None if found is None else move(found)

        return step


class Naturals(_Shadow):
    """For each lane of an integer, whether it is not negative, or negative only by overflow.

    A lane of a pointer is natural if all that was added to it since its splat was.
    """

    def __getitem__(self, value: Value) -> Data:
        found = self.data.get(value)
        if isinstance(value.type.scalar, PointerType):
            return np.True_ if found is None else found
        actual = reader(value.type, signed=True)(self.machine.values[value]) >= 0
        return actual if found is None else actual | found

    def assigned(self, targets: Sequence[Value], sources: Sequence[Value] | None) -> None:
        super().assigned(targets, sources)
        owner = targets[0].block.parent if targets and targets[0].block else None
        if sources is None and owner and owner.name == "scf.for":
            self.data[targets[0]] = self[owner.operands[0]]

    def after(self, op: Operation) -> Step | None:
        type_ = op.results[0].type if op.results else UNKNOWN
        is_pointers = isinstance(type_, TensorType) and isinstance(type_.scalar, PointerType)
        if not is_pointers and not isinstance(type_.scalar, IntType):
            return None
        if op.name in _MOVES or (is_pointers and op.name == "tt.bitcast"):
            return self._moved(op)
        if op.name == "arith.select":
            return lambda: self._select(op)
        deciding = op.operands[: 2 if op.name == "tt.addptr" else _KEEP_SIGN.get(op.name, 0)]

        def inherit() -> None:
            self.data[op.result] = self[deciding[0]] & self[deciding[-1]]

        return inherit if deciding else None

    def _select(self, op: Operation) -> None:
        condition, if_true, if_false = op.operands
        chosen = np.where(self.machine.values[condition], self[if_true], self[if_false])
        self.data[op.result] = chosen


class RangeAssumption(_Shadow):
    """Tracks the scalar pointer under each pointer that comes from a marked argument.

    Following every integer is slow, and matters only for a lane outside the 2 GiB. Without
    `naturals`, such a lane only sets `needs_naturals`, and the caller runs the launch again.
    """

    def __init__(self, machine: Machine, kernel: Function, naturals: Naturals | None) -> None:
        super().__init__(machine)
        self.needs_naturals = False
        self._naturals = naturals
        self._marked = marked_arguments(kernel)

    def assigned(self, targets: Sequence[Value], sources: Sequence[Value] | None) -> None:
        super().assigned(targets, sources)
        if self._marked[0] in targets:
            self.data.update({value: self.machine.values[value] for value in self._marked})

    def after(self, op: Operation) -> Step | None:
        if access := access_of(op):
            return (lambda: self._check(op)) if access.is_through_pointers else None
        if not op.results or not isinstance(op.results[0].type.scalar, PointerType):
            return None
        if op.name in _MOVES:
            return self._moved(op)
        if op.name == "arith.select":
            return lambda: self._select(op)
        return (lambda: self._advance(op)) if op.name in ("tt.addptr", "tt.bitcast") else None

    def _advance(self, op: Operation) -> None:
        result, base = op.results[0], self.data.get(op.operands[0])
        keeps_base = base is None or result.type.shape
        self.data[result] = base if keeps_base else self.machine.values[result]

    def _select(self, op: Operation) -> None:
        condition = self.machine.values[op.operands[0]]
        if_true, if_false = (self.data.get(value) for value in op.operands[1:])
        if condition.ndim == 0:
            self.data[op.result] = if_true if condition else if_false
        elif if_true is None or if_false is None:
            self.data[op.result] = None
        else:
            self.data[op.result] = np.where(condition, if_true, if_false)

    def _check(self, op: Operation) -> None:
        pointers, values = op.operands[0], self.machine.values
        base = self.data.get(pointers)
        if base is None:
            return
        distances = values[pointers] - base
        limit = _LIMIT - pointee_size(pointers.type)
        if distances.view(np.uint64).max() < limit:
            return
        outside = (distances < 0) | (distances >= limit)
        if mask := op.operand("mask"):
            outside = outside & values[mask]
        if self._naturals is None:
            self.needs_naturals |= bool(outside.any())
            return
        shape = pointers.type.shape

        def describe(lane: tuple[int, ...]) -> str:
            return (
                "this launch breaks the assumption of trust=range: a lane whose offset is not "
                f"negative in exact arithmetic lies {in_full(distances, shape)[lane]} bytes from "
                'its scalar pointer; convert this kernel with --buffer-ops="trust=none"'
            )

        self.machine.report(op, "trust-range", outside & self._naturals[pointers], shape, describe)
