"""Turns the terms of a split address into ops: a scalar pointer, and a tensor of i32 offsets."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping

from tritonir.analysis.addresses.accesses import Access
from tritonir.analysis.addresses.splits import Split
from tritonir.analysis.addresses.terms import Lanes, Merge, Term, Uniform
from tritonir.analysis.flow.traversal import evaluate_after_inputs
from tritonir.analysis.integers.facts import HINTS
from tritonir.analysis.integers.ranges import integer_bits
from tritonir.dialects.flow import Channel, shares_values
from tritonir.ir import Attribute, Block, Operation, Type, Value, i32
from tritonir.rewrite import Builder


class Materializer:
    """Each term is built once, beside the op that it stands for, so loops gain no work."""

    def __init__(self) -> None:
        self._values: dict[Term, Value] = {}
        self._opened: dict[Merge, Channel] = {}
        self._unsent: deque[tuple[Merge, Type]] = deque()
        self._constants: dict[tuple[Block, int, Type], Value] = {}
        self._narrowed: dict[Value, Value] = {}
        self.created: list[Value] = []

    def address(self, split: Split, access: Access) -> tuple[Value, Value]:
        """The scalar base and the tensor of i32 offsets."""
        assert split.uniform is not None
        base = self._value_of(split.uniform)
        if split.lanes is None:
            return base, self._constant(0, access.pointers.type.with_element(i32), access.op)
        return base, self._value_of(split.lanes)

    def _value_of(self, term: Term) -> Value:
        value = self._build(term)
        while self._unsent:
            merge, type_ = self._unsent.popleft()
            self._opened[merge].send(
                self._build(incoming) if incoming else self._constant(0, type_, sender.op)
                for sender, incoming in zip(merge.channel.senders, merge.incoming, strict=True)
            )
        return value

    def _constant(self, number: int, type_: Type, user: Operation) -> Value:
        while (parent := user.parent) and shares_values(parent):
            user = parent
        block = user.block
        assert block is not None
        if (block, number, type_) not in self._constants:
            value = Builder.at_start(block).constant(number, type_)
            self._constants[block, number, type_] = value
            self.created.append(value)
        return self._constants[block, number, type_]

    def _build(self, term: Term) -> Value:
        return evaluate_after_inputs(term, self._values, _inputs, self._create)

    def _create(self, term: Term) -> Value:
        if term.merge:
            value = self._merged(term, term.merge)
        elif isinstance(term, Uniform):
            value = self._uniform(term)
        else:
            assert isinstance(term, Lanes)
            value = self._lanes(term)
        self.created.append(value)
        return value

    def _merged(self, term: Term, merge: Merge) -> Value:
        if merge not in self._opened:
            self._opened[merge] = merge.channel.beside(term.type)
            self._unsent.append((merge, term.type))
        assert term.value is not None
        return self._opened[merge].receivers[merge.channel.receivers.index(term.value)]

    def _uniform(self, term: Uniform) -> Value:
        if term.value:
            return term.value
        assert term.site is not None
        if term.name == "arith.constant":
            return self._constant(term.number, term.type, term.site)
        operands = [self._values[operand] for operand in term.operands]
        return Builder.before(term.site).value(term.name, term.type, *operands, **term.attributes)

    def _lanes(self, term: Lanes) -> Value:
        kind, site = term.kind, term.site
        if kind == "value" and term.value:
            return self._as_i32(term.value)
        assert site is not None
        if kind == "zero":
            return self._constant(0, term.type, site)
        if kind == "relative" and term.value and term.uniform:
            whole, scalar = self._as_i32(term.value), self._as_i32(self._values[term.uniform])
            build = Builder.after(whole.op or site)
            return build.binary("arith.subi", whole, build.splat(scalar, term.type))
        operands = [self._values[operand] for operand in term.operands]
        if kind == "scale" and term.uniform:
            scalar = self._as_i32(self._values[term.uniform])
            operands.append(Builder.before(site).splat(scalar, term.type))
        elif kind in ("plus", "times", "shift", "hinted"):
            operands.append(self._constant(term.number, term.type, site))
        build = Builder.before(site)
        if kind == "view":
            return build.value(site.name, term.type, *operands, **_without_hints(site.attributes))
        if kind == "select":
            return build.select(site.operands[0], *operands)
        return build.value(_ARITHMETIC[kind], term.type, *operands, **term.attributes)

    def _as_i32(self, value: Value) -> Value:
        """The value modulo 2^32, made right after it."""
        op = value.op
        if op and op.name == "arith.extsi" and not op.attributes and integer_bits(value) > i32.bits:
            value = op.operands[0]
        bits = integer_bits(value)
        if bits == i32.bits:
            return value
        if value not in self._narrowed:
            block = value.block
            assert block is not None
            build = Builder.after(value.op) if value.op else Builder.at_start(block)
            self._narrowed[value] = build.cast(
                "arith.trunci" if bits > 32 else "arith.extsi", value, i32
            )
        return self._narrowed[value]


_ARITHMETIC = {
    "add": "arith.addi",
    "plus": "arith.addi",
    "hinted": "arith.addi",
    "times": "arith.muli",
    "scale": "arith.muli",
    "shift": "arith.shrsi",
}


def _inputs(term: Term) -> list[Term]:
    if isinstance(term, Uniform):
        return list(term.operands)
    assert isinstance(term, Lanes)
    operands = () if term.kind == "relative" else term.operands
    return [*operands, term.uniform] if term.uniform else list(operands)


def _without_hints(attributes: Mapping[str, Attribute]) -> dict[str, Attribute]:
    return {name: item for name, item in attributes.items() if name not in HINTS}
