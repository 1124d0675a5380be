"""What each op does to contiguity, divisibility and constancy. All are powers of two."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from math import prod
from typing import NamedTuple

from tritonir.ir import DenseAttr, IntAttr, Operation, PointerType, Type, bit_width
from tritonir.semantics.integers import compute

ANY = 1 << 62
"""The divisibility of zero."""


class Axis(NamedTuple):
    """What is known along one axis of a tensor, when it is cut into runs of equal length.

    Each run of length `contiguity` counts up by one, from a multiple of `divisibility`. Within each
    run of length `constancy`, the elements are equal. So [8, 9, 12, 13] is Axis(2, 4, 1). Pointers
    count up in elements, but their divisibility is in bytes.
    """

    contiguity: int = 1
    divisibility: int = 1
    constancy: int = 1

    def divisibility_every(self, run: int, step: int = 1) -> int:
        """What divides the first of every `run` values, where they count up by `step`."""
        return self.divisibility if run >= self.contiguity else min(self.divisibility, run * step)


class AxisInfo(NamedTuple):
    """One Axis per axis, or a single one for a scalar; and the value, if all are one constant."""

    axes: tuple[Axis, ...]
    constant: int | None = None

    @property
    def contiguity(self) -> tuple[int, ...]:
        return tuple(axis.contiguity for axis in self.axes)

    @property
    def divisibility(self) -> tuple[int, ...]:
        return tuple(axis.divisibility for axis in self.axes)

    @property
    def constancy(self) -> tuple[int, ...]:
        return tuple(axis.constancy for axis in self.axes)

    def safe_hint(self, constancy: Iterable[int], shape: tuple[int, ...]) -> list[int]:
        """A claim for an op on this value, with nothing said of axes along which that is constant.

        Triton moves such an op before a broadcast, hints and all, and then reads past the axis.
        """
        each = zip(constancy, self.constancy, shape, strict=True)
        return [claim if own < size else 1 for claim, own, size in each]

    def common_divisor(self, step: int = 1) -> int:
        """What divides every value."""
        return max(axis.divisibility_every(1, step) for axis in self.axes)

    def join(self, other: AxisInfo, type_: Type) -> AxisInfo:
        """What holds for a value that is either."""
        step = step_of(type_)
        axes = tuple(_either(a, b, ANY, step) for a, b in zip(self.axes, other.axes, strict=True))
        return AxisInfo(axes, self.constant if self.constant == other.constant else None).spread()

    def normalized(self, type_: Type) -> AxisInfo:
        return self.spread() if self.constant is None else constant(self.constant, type_)

    def spread(self) -> AxisInfo:
        """With what divides every value applied to every axis."""
        common = max((a.divisibility for a in self.axes if a.contiguity == 1), default=1)
        axes = (a._replace(divisibility=min(ANY, max(a.divisibility, common))) for a in self.axes)
        return AxisInfo(tuple(axes), self.constant)


def step_of(type_: Type) -> int:
    """The difference between contiguous values: 1, or a pointer's element size in bytes."""
    scalar = type_.scalar
    return max(1, (bit_width(scalar.pointee) or 8) // 8) if isinstance(scalar, PointerType) else 1


def _sizes(type_: Type) -> tuple[int, ...]:
    return tuple(size & -size for size in type_.shape) or (1,)


def unknown(type_: Type) -> AxisInfo:
    return AxisInfo((Axis(),) * len(_sizes(type_)))


def constant(value: int, type_: Type) -> AxisInfo:
    bits = bit_width(type_) or 64
    half = 1 << bits - 1
    value = value & 1 if bits == 1 else (value + half) % (2 * half) - half
    return AxisInfo(tuple(Axis(1, _divisor(value), size) for size in _sizes(type_)), value)


def _divisor(value: int) -> int:
    return min(ANY, value & -value) or ANY


def _either(a: Axis, b: Axis, choice_constancy: int, step: int) -> Axis:
    run = min(a.contiguity, b.contiguity, choice_constancy)
    divisibility = min(
        x.divisibility_every(run, step) for x in (a, b) if x.contiguity != ANY or a == b
    )
    return Axis(run, divisibility, min(a.constancy, b.constancy, choice_constancy))


Rule = Callable[..., AxisInfo]
RULES: dict[str, Rule] = {}


def _rule(*names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, rule))
        return rule

    return register


def per_axis(rule: Callable[[Axis, Axis], Axis], left: AxisInfo, right: AxisInfo) -> AxisInfo:
    return AxisInfo(tuple(map(rule, left.axes, right.axes)))


def folded(op: Operation, left: AxisInfo, right: AxisInfo) -> AxisInfo | None:
    if left.constant is None or right.constant is None:
        return None
    bits = bit_width(op.result.type) or 64
    number = compute(op.name, (left.constant, right.constant), bits, bits)
    return None if number is None else AxisInfo((), number)


def only_constancy(a: Axis, b: Axis) -> Axis:
    return Axis(constancy=min(a.constancy, b.constancy))


@_rule("arith.constant")
def _constant(op: Operation) -> AxisInfo:
    value = op.attributes.get("value")
    item = value.splat if isinstance(value, DenseAttr) else value
    return AxisInfo((), item.value) if isinstance(item, IntAttr) else unknown(op.result.type)


@_rule("ub.poison")
def _poison(op: Operation) -> AxisInfo:
    return AxisInfo((Axis(ANY, ANY, ANY),) * len(_sizes(op.result.type)))


@_rule("tt.make_range")
def _range(op: Operation) -> AxisInfo:
    return AxisInfo((Axis(_sizes(op.result.type)[0], _divisor(op.attr("start")), 1),))


@_rule("arith.extsi", "arith.trunci", "arith.index_cast", "ttg.convert_layout")
@_rule("gluon.set_auto_layout", "amdg.in_thread_transpose")
def _same(op: Operation, source: AxisInfo) -> AxisInfo:
    return source


@_rule("arith.extui")
def _zero_extend(op: Operation, source: AxisInfo) -> AxisInfo:
    if source.constant is None:
        return source
    return AxisInfo((), source.constant % (1 << (bit_width(op.operands[0].type) or 64)))


@_rule("tt.bitcast")
def _bitcast(op: Operation, source: AxisInfo) -> AxisInfo:
    step = step_of(op.operands[0].type)
    if step == step_of(op.result.type):
        return source
    return AxisInfo(tuple(Axis(1, a.divisibility_every(1, step), a.constancy) for a in source.axes))


@_rule("tt.splat")
def _splat(op: Operation, scalar: AxisInfo) -> AxisInfo:
    axes = (Axis(1, scalar.divisibility[0], size) for size in _sizes(op.result.type))
    return AxisInfo(tuple(axes), scalar.constant)


@_rule("tt.expand_dims")
def _expand(op: Operation, source: AxisInfo) -> AxisInfo:
    axes = list(source.axes)
    axes.insert(op.attr("axis"), Axis(1, source.common_divisor(step_of(op.result.type)), 1))
    return AxisInfo(tuple(axes), source.constant)


@_rule("tt.broadcast")
def _broadcast(op: Operation, source: AxisInfo) -> AxisInfo:
    sizes = zip(source.axes, _sizes(op.operands[0].type), _sizes(op.result.type), strict=False)
    axes = (Axis(1, axis.divisibility, new) if old == 1 else axis for axis, old, new in sizes)
    return AxisInfo(tuple(axes), source.constant)


@_rule("tt.trans")
def _transpose(op: Operation, source: AxisInfo) -> AxisInfo:
    return AxisInfo(tuple(source.axes[axis] for axis in op.attr("order")), source.constant)


@_rule("tt.reshape")
def _reshape(op: Operation, source: AxisInfo) -> AxisInfo:
    old, new = _sizes(op.operands[0].type), _sizes(op.result.type)
    step = step_of(op.result.type)
    strides = [prod(old[axis + 1 :]) for axis in range(len(old))]

    # The bits of a row-major index that do not change the value.
    idle = sum(
        (axis.constancy - 1) % size * at
        for axis, size, at in zip(source.axes, old, strides, strict=True)
    )

    def carried(stride: int, size: int) -> Axis:
        low_bits = idle // stride
        constancy = min(size, (low_bits + 1) & ~low_bits)
        for axis, old_stride, old_size in zip(source.axes, strides, old, strict=True):
            if old_stride == stride and old_size > 1:
                run = min(size, axis.contiguity)
                return Axis(run, axis.divisibility_every(run, step), constancy)
        return Axis(1, source.common_divisor(step), constancy)

    if op.attr("allow_reorder"):
        return AxisInfo(unknown(op.result.type).axes, source.constant)
    axes = (carried(prod(new[axis + 1 :]), size) for axis, size in enumerate(new))
    return AxisInfo(tuple(axes), source.constant)


@_rule("arith.addi", "arith.subi", "tt.addptr")
def _add(op: Operation, left: AxisInfo, right: AxisInfo) -> AxisInfo:
    if op.name == "arith.subi":
        return folded(op, left, right) or per_axis(_difference, left, right)
    step = step_of(op.result.type)
    return folded(op, left, right) or added(left, right, step)


def added(base: AxisInfo, offsets: AxisInfo, step: int) -> AxisInfo:
    """The sum, where one unit of `offsets` is `step` bytes."""

    def total(a: Axis, b: Axis) -> Axis:
        run = max(min(a.contiguity, b.constancy), min(a.constancy, b.contiguity))
        every = 2 if min(a.contiguity, b.contiguity) > 1 else run  # Both count up, so by two.
        divisibility = min(a.divisibility_every(every, step), b.divisibility_every(every) * step)
        return Axis(run, divisibility, min(a.constancy, b.constancy))

    return per_axis(total, base, offsets)


def _difference(a: Axis, b: Axis) -> Axis:
    run = min(a.contiguity, b.constancy)
    if min(a.contiguity, b.contiguity) > 1:  # Both count up, which cancels within a run.
        together = a.contiguity if a.contiguity == b.contiguity else 2
        return Axis(1, min(a.divisibility_every(together), b.divisibility_every(together)))
    divisibility = min(a.divisibility_every(run), b.divisibility_every(run))
    return Axis(run, divisibility, min(a.constancy, b.constancy))


@_rule("arith.muli")
def _multiply(op: Operation, left: AxisInfo, right: AxisInfo) -> AxisInfo:
    if 0 in (left.constant, right.constant):
        return AxisInfo((), 0)
    if 1 in (left.constant, right.constant):
        return right if left.constant == 1 else left

    def product(a: Axis, b: Axis) -> Axis:
        divisibility = a.divisibility_every(1) * b.divisibility_every(1)
        return Axis(1, divisibility, min(a.constancy, b.constancy))

    return folded(op, left, right) or per_axis(product, left, right)


def _run_within_multiple(size: int, dividend: Axis, divisor: Axis) -> int:
    """How many contiguous dividends share a quotient."""
    if dividend.contiguity < size or divisor.constancy < size:
        return 1
    return min(dividend.contiguity, dividend.divisibility, divisor.divisibility)


def _are_natural(left: AxisInfo, right: AxisInfo) -> bool:
    return (left.constant or 0) >= 0 and (right.constant or 0) > 0


@_rule("arith.divsi", "arith.divui")
def _divide(op: Operation, left: AxisInfo, right: AxisInfo) -> AxisInfo:
    if right.constant == 1:
        return left
    exact = right.constant if right.constant == _divisor(right.constant or 0) else None

    def quotient(size: int, a: Axis, b: Axis) -> Axis:
        constancy = max(min(a.constancy, b.constancy), _run_within_multiple(size, a, b))
        return Axis(1, max(1, a.divisibility_every(1) // exact) if exact else 1, constancy)

    known = folded(op, left, right) if _are_natural(left, right) else None
    return known or AxisInfo(tuple(map(quotient, _sizes(op.result.type), left.axes, right.axes)))


@_rule("arith.remsi", "arith.remui")
def _remainder(op: Operation, left: AxisInfo, right: AxisInfo) -> AxisInfo:
    if right.constant == 1:
        return AxisInfo((), 0)

    def remainder(size: int, a: Axis, b: Axis) -> Axis:
        run = _run_within_multiple(size, a, b)
        divisibility = min(a.divisibility_every(run), b.divisibility_every(1))
        return Axis(run, divisibility, min(a.constancy, b.constancy))

    known = folded(op, left, right) if _are_natural(left, right) else None
    return known or AxisInfo(tuple(map(remainder, _sizes(op.result.type), left.axes, right.axes)))


@_rule("arith.shli", "arith.shrsi", "arith.shrui")
def _shift(op: Operation, left: AxisInfo, right: AxisInfo) -> AxisInfo:
    amount = right.constant if right.constant in range(64) else None
    if amount == 0:
        return left
    shift = operator.lshift if op.name == "arith.shli" else operator.rshift

    def shifted(a: Axis, b: Axis) -> Axis:
        unknown_amount = 0 if op.name == "arith.shli" else 64
        divisibility = shift(a.divisibility_every(1), amount or unknown_amount)
        return Axis(1, max(1, divisibility), min(a.constancy, b.constancy))

    known = folded(op, left, right) if amount and _are_natural(left, right) else None
    return known or per_axis(shifted, left, right)


@_rule("arith.andi", "arith.ori", "arith.xori")
def _bitwise(op: Operation, left: AxisInfo, right: AxisInfo) -> AxisInfo:
    return folded(op, left, right) or per_axis(only_constancy, left, right)


@_rule("arith.maxsi", "arith.maxui", "arith.minsi", "arith.minui")
def _extreme(op: Operation, left: AxisInfo, right: AxisInfo) -> AxisInfo:
    known = folded(op, left, right) if _are_natural(left, right) else None
    return known or left.join(right, op.result.type)


@_rule("arith.cmpi")
def _compare(op: Operation, left: AxisInfo, right: AxisInfo) -> AxisInfo:
    relation = op.attr("predicate")[-2:]
    if relation in ("gt", "le"):
        left, right = right, left

    def compared(size: int, counter: Axis, limit: Axis) -> Axis:
        # `counter < limit` changes only where the counter reaches a multiple of both divisors.
        ordered = relation not in ("eq", "ne") and limit.constancy >= size
        run = min(counter.contiguity, counter.divisibility, limit.divisibility) if ordered else 1
        return Axis(constancy=max(run, min(counter.constancy, limit.constancy)))

    return AxisInfo(tuple(map(compared, _sizes(op.result.type), left.axes, right.axes)))


@_rule("arith.select")
def _select(op: Operation, condition: AxisInfo, left: AxisInfo, right: AxisInfo) -> AxisInfo:
    if condition.constant is not None:
        return left if condition.constant else right
    joined = left.join(right, op.result.type)
    if not op.operands[0].type.shape:
        return joined
    step = step_of(op.result.type)
    choices = zip(left.axes, right.axes, condition.constancy, strict=False)
    return AxisInfo(tuple(_either(a, b, run, step) for a, b, run in choices), joined.constant)


@_rule("tt.load")
def _load(op: Operation, pointer: AxisInfo, *mask_and_other: AxisInfo) -> AxisInfo:
    if op.operands[0].type.shape != op.result.type.shape:  # Through a block pointer.
        return unknown(op.result.type)
    runs = zip(*(info.constancy for info in (pointer, *mask_and_other[:1])), strict=False)
    return AxisInfo(tuple(Axis(constancy=min(run)) for run in runs))
