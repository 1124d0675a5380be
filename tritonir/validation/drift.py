"""Follows a run, and keeps what each integer and pointer would be if nothing had wrapped."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tritonir.dialects import view_of
from tritonir.interpreter.machine import MEANINGS, Compute, Machine, Step
from tritonir.ir import IntType, Operation, PointerType, Value, bit_width
from tritonir.launches.dtypes import Data
from tritonir.semantics.symbolic import EXACT
from tritonir.validation.unbounded import WRAPPING, Unbounded

_OTHERS_FOLLOWED = ("arith.cmpi", "arith.select", "tt.addptr")


class Drifted(NamedTuple):
    """The value that was `meant`, since `culprit` wrapped on these `operands`."""

    meant: Data
    culprit: Operation
    operands: list[int]


class Drift:
    """`values` has only those that differ from the machine's. It follows no branch of its own."""

    def __init__(self, machine: Machine, unbounded: Unbounded) -> None:
        self._machine, self._unbounded = machine, unbounded
        self.values: dict[Value, Drifted] = {}
        self.has_wrapped = False

    def meant(self, value: Value) -> Data:
        data = self.values[value].meant if value in self.values else self._machine.values[value]
        return data if data.dtype == np.bool_ else data.astype(np.int64)

    def assigned(self, targets: Sequence[Value], sources: Sequence[Value] | None) -> None:
        passed = [self.values.get(source) for source in sources or ()]
        for target in targets:
            self.values.pop(target, None)
        self.values.update((t, own) for t, own in zip(targets, passed, strict=False) if own)

    def after(self, op: Operation) -> Step | None:
        compute, values = self._unwrapped(op), self._machine.values
        if compute is None:
            return None
        can_wrap = op.name in WRAPPING and (bit_width(op.result.type) or 64) < 64

        def step() -> None:
            self.values.pop(op.result, None)
            cause = next(filter(None, map(self.values.get, op.operands)), None)
            if not (cause or can_wrap):
                return
            operands = [self.meant(operand) for operand in op.operands]
            meant = compute(*operands)
            if not (wrong := meant != values[op.result]).any():
                return
            if cause is None:
                numbers = [int(np.broadcast_to(each, wrong.shape)[wrong][0]) for each in operands]
                cause, self.has_wrapped = Drifted(meant, op, numbers), True
            self.values[op.result] = cause._replace(meant=meant)

        return step

    def _unwrapped(self, op: Operation) -> Compute | None:
        """The op's own meaning, which on 64 bits does not wrap."""
        if len(op.results) != 1 or not isinstance(op.result.type.scalar, IntType | PointerType):
            return None
        is_followed = op.name in EXACT or op.name in _OTHERS_FOLLOWED or view_of(op)
        if not is_followed or op.name not in MEANINGS or self._unbounded.wraps_on_purpose(op):
            return None
        if op.name == "arith.cmpi" and op.attr("predicate")[0] == "u":
            return None
        bits = bit_width(op.operands[0].type) or 64
        if op.name in ("arith.extsi", "arith.trunci") and bits > 1:
            return lambda x: x
        if op.name == "arith.extui" and bits > 1:
            return lambda x: np.where(x < 0, x % (1 << bits), x)
        return MEANINGS[op.name](op, self._machine)
