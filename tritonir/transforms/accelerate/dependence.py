"""How values in a loop's body depend on its counter."""

from __future__ import annotations

from tritonir.analysis.integers.ranges import integer_bits
from tritonir.analysis.launch.sample_bounds import SampleBounds
from tritonir.dialects import is_speculatable, moves_elements
from tritonir.ir import Operation, Value
from tritonir.launches.polynomials import Polynomial
from tritonir.rewrite import Builder, clone

_LINEAR = ("arith.addi", "arith.subi", "arith.muli", "arith.extsi", "arith.trunci", "tt.addptr")


class Dependence:
    """`moving` has the counter and all that the body computes from it."""

    def __init__(self, loop: Operation) -> None:
        self._loop, self._body = loop, loop.regions[0].entry
        self.counter = self._body.arguments[0]
        self.moving = {self.counter}
        for op in loop.walk()[1:]:
            if not self.moving.isdisjoint(op.operands):
                self.moving.update(op.results)

    def slice(self, *values: Value) -> list[Operation] | None:
        """The body's ops that make these values, or None if those cannot run before the loop."""
        needed, ops = set(values), []
        for op in reversed(self._body.ops):
            if not needed.isdisjoint(op.results):
                if op.regions or not is_speculatable(op):
                    return None
                needed.update(op.operands)
                ops.append(op)
        for value in needed - {self.counter}:
            home = value.block.parent if value.block else None
            is_nested = home is not None and any(outer is self._loop for outer in home.ancestors())
            if is_nested or (value.block is self._body and value.op is None):
                return None
        return ops[::-1]

    def linear_if(self, bounds: SampleBounds, *values: Value) -> set[Polynomial] | None:
        """Clauses under which these are `a * counter + b` exactly, with no wrapping on the way."""
        ops, clauses = self.slice(*values), set[Polynomial]()
        if ops is None:
            return None
        for op in (op for op in ops if not self.moving.isdisjoint(op.results)):
            is_square = op.name == "arith.muli" and self.moving.issuperset(op.operands)
            if is_square or not (op.name in _LINEAR or moves_elements(op)):
                return None
            if integer_bits(op.result):
                if (needs := bounds.never_wraps(op)) is None:
                    return None
                clauses |= needs
        return clauses

    def copy_at(self, build: Builder, counter: Value, *values: Value) -> dict[Value, Value]:
        """Compute these values outside the loop, for another value of the counter."""
        mapping = {self.counter: counter}
        for op in self.slice(*values) or ():
            build.insert(clone(op, mapping))
        return mapping
