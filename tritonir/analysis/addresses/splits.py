"""How each op acts on a `Split`: given those of its operands, that of its result."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tritonir.analysis.addresses.terms import Kind, Lanes, Uniform, is_division
from tritonir.analysis.integers.facts import HINTS
from tritonir.analysis.integers.ranges import Ranges, integer_bits
from tritonir.analysis.launch.bounds import NO_CLAUSES, Clauses
from tritonir.analysis.launch.launch_bounds import LaunchBounds
from tritonir.dialects import moves_elements
from tritonir.ir import (
    Attribute,
    DenseAttr,
    IntAttr,
    Operation,
    PointerType,
    TensorType,
    Type,
    Value,
    bit_width,
    i32,
    i64,
)
from tritonir.semantics.integers import BINARY_OPS, CAST_OPS, has_disjoint_bits
from tritonir.semantics.ranges import Range, signed_limits

_POINTER_CASTS = ("tt.bitcast", "tt.int_to_ptr", "tt.ptr_to_int")
_MONOTONE = ("arith.divsi", "arith.shrsi", "arith.minsi", "arith.maxsi")
_KEEPING_BLOCKS = frozenset(
    f"arith.{name}" for name in ("divsi", "divui", "remsi", "remui", "shrsi", "shrui", "andi")
)
_COMPUTED = frozenset(
    (*BINARY_OPS, *CAST_OPS, *_POINTER_CASTS, "tt.addptr", "arith.select", "arith.cmpi")
)
_WIDEST_RECENTRED = 1 << 24
_NARROW_SPAN = 1 << 12


class Split(NamedTuple):
    """A tensor written as `uniform + lanes`: one scalar, plus an integer for each lane.

    A part that is None is zero, and a pointer's lanes count elements. The sum equals the tensor
    modulo its width, on launches that meet the clauses in `needs`. `is_exact` says that the sum
    does not wrap, so that it stays right when widened.

    Pointers with no base in common have no `uniform`. `obstacle` is then the value to blame.
    """

    uniform: Uniform | None
    lanes: Lanes | None
    needs: Clauses = NO_CLAUSES
    is_exact: bool = False
    obstacle: Value | None = None


def element_bytes(pointer: Type) -> int | None:
    """The size of what a pointer, or a tensor of them, points to."""
    scalar = pointer.scalar
    if not isinstance(scalar, PointerType) or scalar.pointee.shape:
        return None
    bits = bit_width(scalar.pointee)
    return max(1, bits // 8) if bits in (1, 8, 16, 32, 64) else None


def is_splittable(op: Operation) -> bool:
    return op.name in _COMPUTED or moves_elements(op)


def is_pointer(value: Value) -> bool:
    return isinstance(value.type.scalar, PointerType)


class SplitRules:
    """The rules. Given `bounds`, one may put a condition on the launch, in the result's `needs`."""

    def __init__(self, ranges: Ranges, bounds: LaunchBounds | None) -> None:
        self._ranges = ranges
        self._bounds = bounds

    def whole(self, value: Value) -> Split:
        """The value unsplit: all in the scalar if it is one, else all in the lanes."""
        if not isinstance(value.type, TensorType):
            known = self._ranges[value] if integer_bits(value) else None
            return Split(Uniform("", value.type, value=value, known=known), None, is_exact=True)
        if is_pointer(value):
            return Split(None, None, obstacle=value)
        return self.in_lanes(value)

    def in_lanes(self, value: Value) -> Split:
        lanes = Lanes("value", value.type, value=value).bounded(self._ranges.__getitem__)
        op = value.op
        lanes.is_zero_at_origin = bool(op and op.name == "tt.make_range" and op.attr("start") == 0)
        return Split(None, None if lanes.span == (0, 0) else lanes, is_exact=True)

    def lanes(
        self,
        kind: Kind,
        site: Operation,
        *operands: Lanes,
        value: Value | None = None,
        number: int = 0,
        uniform: Uniform | None = None,
        attributes: Mapping[str, Attribute] | None = None,
    ) -> Lanes:
        like = site.results[0].type if kind in ("view", "zero") else operands[0].type
        term = Lanes(kind, like, operands, site, value=value, number=number, uniform=uniform)
        term.attributes = attributes or term.attributes
        return term.bounded(self._ranges.at(site).of)

    def of_result(self, op: Operation, operands: list[Split]) -> Split:
        result = op.result
        if lost := next((split for split in operands if split.obstacle), None):
            return lost if is_pointer(result) else self.whole(result)
        found = self._apply(op, operands)
        if found and found.uniform and found.lanes and any(h in op.attributes for h in HINTS):
            found = self._keeping_hints(op, found)
        if found is None:
            return self.whole(result)
        if found.uniform is None and found.lanes is not None:
            # The kernel's own value serves, and its range is at least as good.
            own = self.in_lanes(result)
            if own.lanes:
                own.lanes.is_zero_at_origin = found.lanes.is_zero_at_origin
            return own
        return found

    def constant(self, op: Operation) -> Split:
        known = self._ranges[op.result].value
        if known is None:
            return self.whole(op.result)
        uniform = Uniform.constant(known, op.result.type.scalar, op) if known else None
        return Split(uniform, None, is_exact=True)

    def _apply(self, op: Operation, operands: list[Split]) -> Split | None:
        name, first = op.name, operands[0]
        if moves_elements(op):
            return first._replace(lanes=first.lanes and self.lanes("view", op, first.lanes))
        if name == "tt.addptr":
            return self._advance(op, *operands)
        if name in _POINTER_CASTS:
            return self._cast_pointer(op, first)
        if name == "arith.select":
            return self._select(op, *operands)
        if name in ("arith.addi", "arith.subi"):
            return self._sum(op, *operands)
        if all(split.lanes is None for split in operands):
            return self._of_scalars(op, operands)
        if name in CAST_OPS:
            return self._resize(op, first)
        if name in ("arith.muli", "arith.shli"):
            return self._product(op, *operands)
        if name in _KEEPING_BLOCKS and (found := self._within_block(op, *operands)):
            return found
        if name in _MONOTONE:
            return self._monotone(op, *operands)
        if name == "arith.ori" and has_disjoint_bits(*map(self._ranges.at(op).of, op.operands)):
            return self._sum(op, *operands)
        return None

    def _scalar(self, op: Operation, index: int, split: Split) -> Uniform:
        return split.uniform or Uniform.constant(0, op.operands[index].type.scalar, op)

    def _of_scalars(self, op: Operation, operands: list[Split]) -> Split:
        scalars = tuple(self._scalar(op, index, split) for index, split in enumerate(operands))
        uniform = Uniform.computed(op.name, op.result.type.scalar, scalars, op)
        if op.name == "arith.cmpi":
            uniform.attributes = {"predicate": op.attributes["predicate"]}
        return Split(uniform, None, _needs(operands), is_exact=True)

    def _sum(self, op: Operation, left: Split, right: Split) -> Split:
        is_difference = op.name == "arith.subi"
        uniform, lanes = left.uniform, right.lanes
        if right.uniform and (uniform or is_difference):
            pair = (self._scalar(op, 0, left), right.uniform)
            name = "arith.subi" if is_difference else "arith.addi"
            uniform = Uniform.computed(name, right.uniform.type, pair, op)
        if lanes and is_difference:
            lanes = self.lanes("times", op, lanes, number=-1)
        lanes = self._added(op, left.lanes, lanes)
        return Split(uniform or right.uniform, lanes, left.needs | right.needs)

    def _added(self, op: Operation, left: Lanes | None, right: Lanes | None) -> Lanes | None:
        return self.lanes("add", op, left, right) if left and right else left or right

    def _product(self, op: Operation, left: Split, right: Split) -> Split | None:
        factor_index = 1 if right.lanes is None else 0
        varying, factor = (left, right) if factor_index else (right, left)
        if factor.lanes or (op.name == "arith.shli" and not factor_index):
            return None
        scale = self._scalar(op, factor_index, factor)
        if op.name == "arith.shli":
            amount = scale.range.value
            if amount is None or not 0 <= amount < scale.range.bits:
                return None
            scale = Uniform.constant(1 << amount, scale.type, op)
        if varying.lanes and varying.lanes.span[0] < 0 and scale.range.value is None:
            varying = self._recentred(op, varying, scale.type)
        assert varying.lanes is not None
        if (number := scale.range.value) is not None:
            lanes = self.lanes("times", op, varying.lanes, number=number)
        else:
            factor_value = op.operands[factor_index]
            lanes = self.lanes("scale", op, varying.lanes, value=factor_value, uniform=scale)
        uniform = varying.uniform and Uniform.computed(
            "arith.muli", scale.type, (varying.uniform, scale), op
        )
        return Split(uniform, lanes, left.needs | right.needs)

    def _recentred(self, op: Operation, split: Split, type: Type) -> Split:
        """The same sum with lanes that start at zero, where they are few enough to be sure of."""
        assert split.lanes is not None
        low, high = split.lanes.span
        if low == 0 or not high - low <= _WIDEST_RECENTRED:
            return split
        uniform = Uniform.constant(int(low), type, op)
        if split.uniform:
            uniform = Uniform.computed("arith.addi", type, (split.uniform, uniform), op)
        return Split(uniform, self.lanes("plus", op, split.lanes, number=-int(low)), split.needs)

    def _exact(self, op: Operation, index: int, split: Split) -> Split:
        """A split of an operand whose sum does not wrap: if need be, the one with no scalar."""
        value = op.operands[index]
        if split.is_exact or split.lanes is None:
            return split
        if split.uniform is None:
            return self.in_lanes(value)
        actual = self._ranges.at(op).of(value)
        if cannot_wrap(split.uniform, split.lanes, actual):
            return split._replace(is_exact=True)
        moved = self._recentred(op, split, split.uniform.type)
        if moved.uniform and moved.lanes and cannot_wrap(moved.uniform, moved.lanes, actual):
            return moved._replace(is_exact=True)
        if (
            self._bounds
            and (needs := _guard_against_wrap(self._bounds, value, split.lanes)) is not None
        ):
            return split._replace(needs=split.needs | needs, is_exact=True)
        return self.in_lanes(value)

    def _resize(self, op: Operation, source: Split) -> Split | None:
        name = op.name
        if name != "arith.trunci":
            if name == "arith.extui" and self._ranges.at(op).of(op.operands[0]).smin < 0:
                return None
            name, source = "arith.extsi", self._exact(op, 0, source)
        scalar = op.result.type.scalar
        uniform = source.uniform and Uniform.computed(name, scalar, (source.uniform,), op)
        return Split(uniform, source.lanes, source.needs, is_exact=name == "arith.extsi")

    def _within_block(self, op: Operation, left: Split, right: Split) -> Split | None:
        """u + n, where 2^k divides u and 0 <= n < 2^k, has u's high bits and n's low ones.

        So for a multiple d of 2^k, the quotient is that of u, and the remainder is that of u plus
        n. Signed division rounds the other way below zero, where this does not hold.
        """
        if left.uniform is None or left.lanes is None or right.lanes:
            return None
        (low, high), by = left.lanes.span, self._scalar(op, 1, right)
        if low < 0 or high >= 1 << min(left.uniform.range.zeros, by.range.bits - 1):
            return None
        low_bits, number = int(high).bit_length(), by.range.value
        if op.name == "arith.andi":
            keeps_block = number is not None and (number + 1) % (1 << low_bits) == 0
        elif op.name in ("arith.shrsi", "arith.shrui"):
            keeps_block = number is not None and low_bits <= number < by.range.bits
        else:
            is_natural = "ui" in op.name or self._ranges.at(op).of(op.operands[0]).smin >= 0
            keeps_block = is_natural and by.range.zeros >= low_bits
        if not keeps_block:
            return None
        uniform = Uniform.computed(op.name, by.type, (left.uniform, by), op)
        lanes = left.lanes if op.name in ("arith.andi", "arith.remsi", "arith.remui") else None
        return Split(uniform, lanes, left.needs | right.needs, is_exact=True)

    def _monotone(self, op: Operation, left: Split, right: Split) -> Split | None:
        """f(u + n) is within n of f(u), for a division or clamp f by a scalar."""
        actual = self._ranges[op.result]
        varying = 1 if right.lanes and op.name in ("arith.minsi", "arith.maxsi") else 0
        if varying:
            left, right = right, left
        if right.lanes or left.lanes is None or actual.smax - actual.smin <= _NARROW_SPAN:
            return None
        by, needs = self._scalar(op, 1 - varying, right), right.needs
        if op.name == "arith.shrsi" and by.range.umax >= by.range.bits:
            return None
        left = self._exact(op, varying, left)
        if left.uniform is None or left.lanes is None:
            return None
        direction = 1
        if is_division(op) and by.range.smin < 0:
            signs = self._bounds.of(op.operands[1]).keeping_sign() if self._bounds else None
            # The scalar's own quotient could overflow for a divisor of -1.
            if signs is None and left.uniform.range.smin == signed_limits(actual.bits)[0]:
                return None
            direction, needs = (0, needs) if signs is None else (1, needs | signs)
        if left.lanes.span[0] < 0:
            found = self._bounds.of_lanes(left.lanes) if self._bounds else None
            if found is None or (signs := found.keeping_sign()) is None:
                return None
            needs |= signs
        uniform = Uniform.computed(op.name, by.type, (left.uniform, by), op)
        lanes = self.lanes(
            "relative", op, left.lanes, value=op.result, uniform=uniform, number=direction
        )
        return Split(uniform, lanes, left.needs | needs, is_exact=True)

    def _select(self, op: Operation, test: Split, yes: Split, no: Split) -> Split | None:
        uniform = yes.uniform
        if no.uniform is not uniform:
            if test.lanes:
                return None
            arms = tuple(self._scalar(op, i, split) for i, split in enumerate((test, yes, no)))
            known = arms[1].range.join(arms[2].range)
            uniform = Uniform("arith.select", arms[1].type, arms, op, known=known)
        lanes = yes.lanes
        if no.lanes is not lanes:
            each = (split.lanes or self.lanes("zero", op) for split in (yes, no))
            lanes = self.lanes("select", op, *each)
        return Split(uniform, lanes, _needs([test, yes, no]))

    def _advance(self, op: Operation, pointer: Split, offset: Split) -> Split:
        base = pointer.uniform
        assert base is not None
        # Addresses wrap at 64 bits too, so only a narrower sum has to be exact.
        if integer_bits(op.operands[1]) < i64.bits:
            offset = self._exact(op, 1, offset)
        if offset.uniform and offset.uniform.range.value != 0:
            base = Uniform("tt.addptr", base.type, (base, offset.uniform), op)
        return Split(base, self._added(op, pointer.lanes, offset.lanes), _needs([pointer, offset]))

    def _cast_pointer(self, op: Operation, source: Split) -> Split | None:
        sizes = [_step_bytes(value) for value in (op.operands[0], op.result)]
        before, after = sizes
        if before is None or after is None or not any(map(is_pointer, (*op.operands, op.result))):
            return None
        lanes = source.lanes
        if lanes and before > after:
            lanes = self.lanes("times", op, lanes, number=before // after)
        elif lanes and before < after:
            amount = (after // before).bit_length() - 1
            if lanes.zeros < amount:
                return None
            lanes = self.lanes("shift", op, lanes, number=amount)
        scalar = (self._scalar(op, 0, source),)
        return Split(Uniform(op.name, op.result.type.scalar, scalar, op), lanes, source.needs)

    def _keeping_hints(self, op: Operation, split: Split) -> Split | None:
        """Pass `tl.multiple_of` and its kin on to the halves, or Triton loses vector width."""
        uniform, lanes = split.uniform, split.lanes
        assert uniform is not None and lanes is not None
        if lanes.kind == "relative":
            return split  # It is built from the hinted value itself.
        hints = {name: op.attributes[name] for name in HINTS if name in op.attributes}
        claimed = op.attr("tt.divisibility")
        if claimed is not None:
            del hints["tt.divisibility"]
        if isinstance(claimed, tuple) and lanes.is_zero_at_origin:
            # The scalar is then the first element, to which every axis' claim applies.
            step = _step_bytes(op.result) if is_pointer(op.result) else 1
            hints["tt.divisibility"] = _hint([max(1, size // (step or size)) for size in claimed])
            name, zero = (
                ("tt.addptr", i32) if is_pointer(op.result) else ("arith.addi", uniform.type)
            )
            uniform = Uniform(
                name,
                uniform.type,
                (uniform, Uniform.constant(0, zero, op)),
                op,
                attributes={"tt.divisibility": _hint([max(claimed)])},
            )
        return split._replace(
            uniform=uniform, lanes=self.lanes("hinted", op, lanes, attributes=hints)
        )


def cannot_wrap(uniform: Uniform, lanes: Lanes, actual: Range) -> bool:
    """Whether `uniform + lanes` is the value itself, and not only equal modulo its width."""
    least, most = signed_limits(actual.bits)
    low, high = lanes.span
    if least <= uniform.range.smin + low and uniform.range.smax + high <= most:
        return True
    return least <= actual.smin - high and actual.smax - low <= most


def _guard_against_wrap(bounds: LaunchBounds, value: Value, lanes: Lanes) -> Clauses | None:
    """If value - lanes fits the type, it is the scalar."""
    part = bounds.of_lanes(lanes)
    if part is None:
        return None
    return bounds.of(value).plus(part.negated()).within(*signed_limits(integer_bits(value)))


def _step_bytes(value: Value) -> int | None:
    """How many bytes one lane unit is, in a pointer or in an integer address."""
    return (
        element_bytes(value.type) if is_pointer(value) else 1 if integer_bits(value) == 64 else None
    )


def _hint(sizes: list[int]) -> DenseAttr:
    items = tuple(IntAttr(size, i32) for size in sizes)
    return DenseAttr(items if len(set(items)) > 1 else items[:1], TensorType((len(sizes),), i32))


def _needs(splits: list[Split]) -> Clauses:
    return NO_CLAUSES.union(*(split.needs for split in splits))
