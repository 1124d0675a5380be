"""Checks the hints that the compiler trusts when it vectorises, such as `tl.multiple_of`'s."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tritonir.analysis.integers.facts import HINTS
from tritonir.interpreter.machine import Machine, Step
from tritonir.interpreter.ops.access import pointee_size
from tritonir.ir import DialectAttr, IntType, Operation, PointerType, Value
from tritonir.launches.dtypes import Array, in_full


class Hints:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def assigned(self, targets: Sequence[Value], sources: Sequence[Value] | None) -> None:
        """Hints stand on ops only."""

    def after(self, op: Operation) -> Step | None:
        if op.attr("contiguity", 1) > 1 and (offsets := op.operand("offsets")):
            return self._vector_check(op, offsets)
        if len(op.results) != 1 or op.attributes.keys().isdisjoint(HINTS):
            return None
        if not isinstance(op.result.type.scalar, IntType | PointerType):
            return None
        return lambda: self._check(op)

    def _check(self, op: Operation) -> None:
        shape = op.result.type.shape
        data = in_full(self.machine.values[op.result], shape).astype(np.int64)
        for text, wrong in _claims(op, np.atleast_1d(data)):
            self._report(op, text, wrong.reshape(shape))

    def _vector_check(self, op: Operation, offsets: Value) -> Step | None:
        """A buffer op reads `contiguity` elements from the first offset of each thread's run."""
        layout, shape, size = offsets.type.encoding, offsets.type.shape, op.attr("contiguity")
        if not isinstance(layout, DialectAttr) or layout.name != "ttg.blocked":
            return None
        axis, mask, values = layout.params["order"][0], op.operand("mask"), self.machine.values
        position = np.arange(shape[axis])
        within: Array = np.indices(shape, sparse=True)[axis] % size

        def check() -> None:
            data = in_full(values[offsets], shape)
            wrong = data != data.take(position - position % size, axis) + within
            self._report(op, f"contiguity is {size}", wrong & values[mask] if mask else wrong)

        return check

    def _report(self, op: Operation, claim: str, wrong: Array) -> None:
        text = f"a hint does not hold, so vectorised accesses may be wrong: {claim}"
        self.machine.report(op, "hint", wrong, wrong.shape, lambda _: text)


def _claims(op: Operation, data: Array) -> Iterator[tuple[str, Array]]:
    """Each claim along each axis, with the lanes that refute it."""
    is_pointer = isinstance(op.result.type.scalar, PointerType)
    unit = pointee_size(op.result.type) if is_pointer else 1
    for name in sorted(HINTS):
        for axis, amount in enumerate(_per_axis(op.attr(name), data.ndim)):
            if amount <= 1:
                continue
            steps = np.diff(data, axis=axis, prepend=data.take([0], axis))
            position: Array = np.indices(data.shape, sparse=True)[axis]
            if name == "tt.divisibility":
                # It speaks only of the first element of each run of consecutive ones.
                wrong = (steps != unit) & (data % amount != 0)
            else:
                expected = unit if name == "tt.contiguity" else 0
                wrong = (position % amount != 0) & (steps != expected)
            yield f"{name} is {amount} along axis {axis}", wrong


def _per_axis(hint: Any, rank: int) -> tuple[int, ...]:
    amounts = hint if isinstance(hint, tuple) else (hint or 1,)
    return amounts * rank if len(amounts) == 1 else amounts[:rank]
