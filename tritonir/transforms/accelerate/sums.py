"""Index arithmetic as sums of products, rebuilt with like terms collected.

Generated code spells `row * (n + 1)` as `row * n + row`. Collecting does the work on sizes once,
on scalars, and shows the true stride. Sums and products are the same modulo the width in any
order, so this needs no condition.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import reduce

from tritonir.analysis.flow.traversal import evaluate_after_inputs
from tritonir.analysis.integers.facts import HINTS
from tritonir.analysis.integers.ranges import integer_bits
from tritonir.dialects import moves_elements
from tritonir.ir import IntType, Operation, Type, Value
from tritonir.rewrite import Builder, constant_value

Product = tuple[Value, ...]
Sum = dict[Product, int]

_ARITHMETIC = ("arith.addi", "arith.subi", "arith.muli")
_SPREADING = ("tt.splat", "tt.broadcast")
_RESIZING = ("arith.extsi", "arith.extui", "arith.trunci")
_MOST_TERMS = 48
_DEEPEST_SELECT = 16


class Sums:
    """Values modulo the width of `type`. `fixed` are the scalars that only the launch decides."""

    def __init__(self, type: IntType, fixed: set[Value]) -> None:
        self._type, self._fixed = type, fixed
        self._sums: dict[Value, Sum] = {}
        self._order: dict[Value, int] = {}
        self._narrowed: dict[Value, Value] = {}
        self._depth = 0

    def has_like_terms(self, value: Value) -> bool:
        moving = [
            tuple(f for f in product if f not in self._fixed) for product in self.terms(value)
        ]
        return len(set(filter(None, moving))) < len(list(filter(None, moving)))

    def multiplies_lanes(self, value: Value) -> bool:
        lanes = [(p, scale) for p, scale in self.terms(value).items() if any(map(_is_tensor, p))]
        return len(lanes) > 2 or any(len(product) > 1 or scale != 1 for product, scale in lanes)

    def build(self, value: Value, before: Operation) -> Value:
        """The value as `type`."""
        source = value.op.operands[0] if value.op and value.op.name in _RESIZING else value
        if source.type.scalar is self._type and not self.has_like_terms(source):
            return source
        build, like = Builder.before(before), value.type.with_element(self._type)
        by_lanes = _grouped(self.terms(value), _is_tensor)
        uniform = self._scalar(build, by_lanes.pop(())) if () in by_lanes else None
        by_shape: dict[Type, list[Value]] = defaultdict(list)
        for lanes, factor in sorted(by_lanes.items(), key=lambda item: self._rank(item[0])):
            term = self._times(build, [*map(self._factor, lanes), self._scalar(build, factor)])
            by_shape[term.type].append(term)
        parts = list(by_shape.values()) or [[]]
        parts[0] += [uniform] if uniform else [] if by_shape else [build.constant(0, self._type)]
        totals = [_spread(build, _combined(build, "arith.addi", terms), like) for terms in parts]
        return _combined(build, "arith.addi", totals)

    def _scalar(self, build: Builder, terms: Sum) -> Value:
        summands = []
        groups = _grouped(terms, lambda factor: factor not in self._fixed)
        for moving, fixed in sorted(groups.items(), key=lambda item: self._rank(item[0])):
            products = [
                self._times(build, [*map(self._factor, p), build.constant(fixed[p], self._type)])
                for p in sorted(fixed, key=self._rank)
            ]
            stride = _combined(build, "arith.addi", products)
            summands.append(self._times(build, [*map(self._factor, moving), stride]))
        return _combined(build, "arith.addi", summands)

    def _times(self, build: Builder, factors: list[Value]) -> Value:
        kept = [factor for factor in factors if constant_value(factor) != 1] or factors[:1]
        return _combined(build, "arith.muli", kept)

    def _rank(self, product: Product) -> tuple[bool, list[int]]:
        """One order for all sums, with the constant last, so that neighbours share their starts."""
        return not product, [self._order[factor] for factor in product]

    def _factor(self, value: Value) -> Value:
        if value.type.scalar is self._type:
            return value
        if value not in self._narrowed:
            self._narrowed[value] = self._resized(value)
        return self._narrowed[value]

    def _resized(self, value: Value) -> Value:
        op, like = value.op, value.type.with_element(self._type)
        assert value.block is not None
        build = Builder.after(op) if op else Builder.at_start(value.block)
        if op and op.name in _RESIZING and integer_bits(op.operands[0]) < self._type.bits:
            return build.cast(op.name, op.operands[0], self._type)
        is_open = op and self._depth < _DEEPEST_SELECT and not _is_hinted(op)
        if op is None or not is_open or not (moves_elements(op) or op.name == "arith.select"):
            return build.cast("arith.trunci", value, self._type)
        self._depth += 1
        operands = [self.build(v, op) if integer_bits(v) > 1 else v for v in op.operands]
        self._depth -= 1
        return build.value(op.name, like, *operands, **op.attributes)

    def terms(self, value: Value) -> Sum:
        return evaluate_after_inputs(value, self._sums, self._inputs, self._expand)

    def _inputs(self, value: Value) -> tuple[Value, ...]:
        op = value.op
        if op is None or _is_hinted(op) or op.name not in (*_ARITHMETIC, *_SPREADING, *_RESIZING):
            return ()
        return op.operands if integer_bits(op.operands[0]) >= self._type.bits else ()

    def _expand(self, value: Value) -> Sum:
        if isinstance(number := constant_value(value), int):
            return _total([((), number)])
        found, operands = None, [self._sums[operand] for operand in self._inputs(value)]
        name = value.op.name if value.op else ""
        if len(operands) == 1:
            found = operands[0]
        elif operands and name != "arith.muli":
            sign = 1 if name == "arith.addi" else -1
            found = _total([*operands[0].items(), *((p, sign * n) for p, n in operands[1].items())])
        elif operands and not all(any(_is_tensor(f) for p in each for f in p) for each in operands):
            pairs = ((p + q, a * b) for p, a in operands[0].items() for q, b in operands[1].items())
            found = _total((tuple(sorted(p, key=self._order.__getitem__)), n) for p, n in pairs)
        if found is not None and sum(len(product) + 1 for product in found) <= 4 * _MOST_TERMS:
            return found
        self._order[value] = len(self._order)
        return {(value,): 1}


def _is_tensor(value: Value) -> bool:
    return bool(value.type.shape)


def _is_hinted(op: Operation) -> bool:
    return not op.attributes.keys().isdisjoint(HINTS)


def _total(terms: Iterable[tuple[Product, int]]) -> Sum:
    found: Sum = defaultdict(int)
    for product, scale in terms:
        found[product] = (found[product] + scale + 2**63) % 2**64 - 2**63
    return {product: scale for product, scale in found.items() if scale}


def _grouped(terms: Sum, is_outer: Callable[[Value], bool]) -> dict[Product, Sum]:
    groups: dict[Product, Sum] = defaultdict(dict)
    for product, scale in terms.items():
        inner = tuple(factor for factor in product if not is_outer(factor))
        groups[tuple(filter(is_outer, product))][inner] = scale
    return dict(groups)


def _spread(build: Builder, value: Value, like: Type) -> Value:
    if value.type is like:
        return value
    return build.value("tt.broadcast" if value.type.shape else "tt.splat", like, value)


def _combined(build: Builder, name: str, values: list[Value]) -> Value:
    """A tensor, if there is one, comes first."""
    return reduce(lambda a, b: build.binary(name, a, _spread(build, b, a.type)), values)
