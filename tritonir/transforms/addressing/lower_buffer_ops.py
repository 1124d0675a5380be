"""`--lower-buffer-ops`: buffer ops as pointer ops that behave as AMD's hardware does.

The byte offset wraps at 2^32, and a lane past the descriptor's end reads zero and writes nothing.
So a wrong conversion to buffer ops is wrong on any other GPU too.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tritonir.analysis.integers.axis_info import AxisAnalysis, AxisInfo
from tritonir.ir import (
    Attribute,
    Block,
    DenseAttr,
    DialectAttr,
    IntAttr,
    Module,
    Operation,
    PointerType,
    Region,
    TensorType,
    Value,
    bit_width,
    i32,
)
from tritonir.rewrite import Builder, erase_if_dead, replace
from tritonir.transforms.framework.base import Pass, PassContext

_DESCRIPTOR_BYTES = 2**31 - 2
_VECTOR_BYTES = 16
_LARGEST_HINT = 2**30
_CARRIED_OVER = ("cache", "evict", "atomic_rmw_op", "sem", "scope")


@dataclass(frozen=True)
class LowerBufferOps(Pass):
    """Turn AMD's buffer ops into pointer ops with the same wrapping and range check."""

    name = "lower-buffer-ops"

    def run(self, module: Module, context: PassContext) -> None:
        if ops := module.walk(*_LOWERINGS):
            lower_buffer_ops(module, ops)


def lower_buffer_ops(module: Module, ops: Sequence[Operation]) -> None:
    axes = AxisAnalysis(module)
    # Looked up first, since the analysis does not know the results of lowered ops.
    facts = [
        {name: axes[v] for name in ("offsets", "mask") if (v := op.operand(name))} for op in ops
    ]
    for op, known in zip(ops, facts, strict=True):
        operands = op.operands
        replace(op, _LOWERINGS[op.name](Builder.before(op), op, _access(op, known)))
        erase_if_dead(operands)


class _Access(NamedTuple):
    """`offsets` have wrapped. `active` lanes are those of the op's mask that are in range."""

    base: Value
    offsets: Value
    active: Value

    def pointers(self, builder: Builder) -> Value:
        bases = builder.splat(self.base, self.offsets.type)
        return builder.binary("tt.addptr", bases, self.offsets)


def _access(op: Operation, known: Mapping[str, AxisInfo]) -> _Access:
    """Triton cannot see through the wrap or the check, so hints tell it what still holds."""
    base, offsets, mask = op.operand("ptr"), op.operand("offsets"), op.operand("mask")
    assert base and offsets and isinstance(base.type, PointerType)
    size = max(1, (bit_width(base.type.pointee) or 8) // 8)
    builder, info = Builder.before(op), known["offsets"]
    # A run that starts at a multiple of its length cannot wrap midway.
    runs = list(map(min, info.contiguity, info.divisibility))
    if size > 1:
        offsets = _wrapped(builder, offsets, 2**32 // size, info, runs)

    # As in the hardware, a vector is in range or not as a whole.
    masked_alike = known["mask"].constancy if mask else runs
    widths = [
        min(*lengths, _VECTOR_BYTES // size) for lengths in zip(runs, masked_alike, strict=True)
    ]
    limit = _DESCRIPTOR_BYTES // size // max(widths) * max(widths)
    active = builder.compare("ult", offsets, builder.constant(limit, offsets.type))
    _hint(
        active, info, constancy=info.safe_hint(map(max, widths, info.constancy), offsets.type.shape)
    )
    return _Access(base, offsets, builder.binary("arith.andi", mask, active) if mask else active)


def _wrapped(
    builder: Builder, offsets: Value, period: int, info: AxisInfo, aligned_runs: list[int]
) -> Value:
    """`offsets` modulo `period`."""
    wrapped = builder.binary("arith.andi", offsets, builder.constant(period - 1, offsets.type))
    # An unaligned run may wrap midway, but Triton needs its length to coalesce the access. That
    # is safe to overstate: with a divisibility of 1 it makes no vector.
    runs = [
        run if run > 1 else length
        for run, length in zip(aligned_runs, info.contiguity, strict=True)
    ]
    _hint(wrapped, info, contiguity=runs, divisibility=info.divisibility)
    return wrapped


def _hint(value: Value, offsets: AxisInfo, **facts: Sequence[int]) -> None:
    assert value.op
    # Triton folds an op on equal lanes to a scalar, and then fails on hints of the tensor's rank.
    if all(map(int.__ge__, offsets.constancy, value.type.shape)):
        return
    for name, per_axis in facts.items():
        items = [IntAttr(min(number, _LARGEST_HINT)) for number in per_axis]
        distinct = items if len(set(items)) > 1 else items[:1]
        value.op.set_attribute(
            f"tt.{name}", DenseAttr(tuple(distinct), TensorType((len(items),), i32))
        )


def _attributes(op: Operation, *more: str) -> Mapping[str, Attribute]:
    return {name: op.attributes[name] for name in (*_CARRIED_OVER, *more) if name in op.attributes}


def _load_operands(builder: Builder, op: Operation, access: _Access) -> dict[str, Value]:
    """An active lane that is out of range reads zero, and never `other`."""
    assert isinstance(access.base.type, PointerType)
    mask, other = op.operand("mask"), op.operand("other")
    zero = builder.constant(0, access.offsets.type.with_element(access.base.type.pointee))
    is_zero = other and other.op and zero.op and other.op.attributes == zero.op.attributes
    fill = builder.select(mask, zero, other) if mask and other and not is_zero else zero
    return {"mask": access.active, "other": fill}


def _load(builder: Builder, op: Operation, access: _Access) -> Operation:
    operands = {"ptr": access.pointers(builder), **_load_operands(builder, op, access)}
    return builder.op("tt.load", operands, [op.result.type], _attributes(op))


def _load_to_local(builder: Builder, op: Operation, access: _Access) -> Operation:
    operands = {"src": access.pointers(builder), "result": op.operand("dest")}
    operands |= _load_operands(builder, op, access)
    attributes = _attributes(op, "contiguity")
    return builder.op("ttg.async_copy_global_to_local", operands, [op.result.type], attributes)


def _store(builder: Builder, op: Operation, access: _Access) -> Operation:
    operands = {
        "ptr": access.pointers(builder),
        "value": op.operand("value"),
        "mask": access.active,
    }
    return builder.op("tt.store", operands, [], _attributes(op))


def _atomic_rmw(builder: Builder, op: Operation, access: _Access) -> Value:
    operands = {"ptr": access.pointers(builder), "val": op.operand("value"), "mask": access.active}
    old = builder.op("tt.atomic_rmw", operands, [op.result.type], _attributes(op)).result
    return _zero_unless(builder, access.active, old) if op.result.is_used else old


def _atomic_cas(builder: Builder, op: Operation, access: _Access) -> Value:
    """There is no mask, so a lane out of range swaps a value for itself at another's address."""
    expected, new, type_ = op.operand("cmp"), op.operand("val"), op.result.type
    assert expected and new
    none = builder.constant(-1, access.offsets.type)
    some_offset = _largest(builder, builder.select(access.active, access.offsets, none))
    any_active = builder.compare("sge", some_offset, builder.constant(0, i32))
    then, otherwise = Block(), Block()
    regions = [Region([then]), Region([otherwise])]
    branch = builder.op("scf.if", {"condition": any_active}, [type_], regions=regions)

    inner = Builder.at_end(then)
    offsets = inner.select(access.active, access.offsets, inner.splat(some_offset, type_))
    pointers = access._replace(offsets=offsets).pointers(inner)
    operands = {"ptr": pointers, "cmp": expected, "val": inner.select(access.active, new, expected)}
    old = inner.op("tt.atomic_cas", operands, [type_], _attributes(op)).result
    inner.op("scf.yield", {"results": _zero_unless(inner, access.active, old)})
    inner = Builder.at_end(otherwise)
    inner.op("scf.yield", {"results": inner.constant(0, type_)})
    return branch.result


def _zero_unless(builder: Builder, active: Value, value: Value) -> Value:
    return builder.select(active, value, builder.constant(0, value.type))


def _largest(builder: Builder, value: Value) -> Value:
    while shape := value.type.shape:
        layout = value.type.encoding
        layout = layout and DialectAttr.of("ttg.slice", {"dim": 0, "parent": layout})
        combine = Block([i32, i32])
        type_ = TensorType(shape[1:], i32, layout) if shape[1:] else i32
        value = builder.op(
            "tt.reduce", {"srcs": value}, [type_], {"axis": 0}, [Region([combine])]
        ).result
        inner = Builder.at_end(combine)
        inner.op("tt.reduce.return", {"result": inner.binary("arith.maxsi", *combine.arguments)})
    return value


_LOWERINGS: Mapping[str, Callable[[Builder, Operation, _Access], Operation | Value]] = {
    "amdg.buffer_load": _load,
    "amdg.buffer_load_to_local": _load_to_local,
    "amdg.buffer_store": _store,
    "amdg.buffer_atomic_rmw": _atomic_rmw,
    "amdg.buffer_atomic_cas": _atomic_cas,
}
