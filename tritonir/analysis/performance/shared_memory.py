"""An estimate of the shared memory that Triton will allocate for a function."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import prod
from typing import NamedTuple

from tritonir.dialects import access_of
from tritonir.dialects.flow import destinations
from tritonir.ir import Function, MemDescType, Operation, Type, Value, bit_width
from tritonir.layouts import LayoutError, SharedLayout, layout_of
from tritonir.layouts.base import padded
from tritonir.layouts.registry import linear_of

_VECTOR_BYTES = 16
_BANK_ROW_BYTES = 128
_TENSOR_MAP_BYTES = 128

_Bases = dict[str, set[tuple[int, ...]]]


class SharedMemory(NamedTuple):
    """Bytes at the fullest moment: in all, and counting only `ttg.local_alloc` buffers."""

    total: int
    buffers: int


def estimate_shared_memory(function: Function, others: Sequence[Function]) -> SharedMemory:
    """Triton also gives scratch space to ops that move data between warps. Gaps are not counted.

    A call to one of `others` adds what that function needs to what is held at the time.
    """
    ops = function.walk()
    position = {op: index for index, op in enumerate(ops)}
    changes = [0] * (len(ops) + 1)
    for op in ops:
        if op.name == "ttg.local_alloc":
            size = _buffer_bytes(op.result.type)
            changes[position[op]] += size
            changes[_last_use(op, position) + 1] -= size
    total = buffers = 0
    for op, held in zip(ops, accumulate(changes), strict=False):
        added = _callee_needs(op, others) or SharedMemory(_scratch_bytes(op), 0)
        total, buffers = max(total, held + added.total), max(buffers, held + added.buffers)
    return SharedMemory(total, buffers)


def _callee_needs(op: Operation, functions: Sequence[Function]) -> SharedMemory | None:
    for callee in functions if op.name == "tt.call" else ():
        if callee.name == op.attr("callee") and callee.body.blocks:
            # Without itself, so that recursion ends.
            return estimate_shared_memory(callee, [f for f in functions if f is not callee])
    return None


def _element_bytes(type_: Type) -> int:
    return max(1, (bit_width(type_) or 8) // 8)


def _buffer_bytes(type_: Type) -> int:
    elements = type_.element_count
    try:
        layout = layout_of(type_)
    except LayoutError:
        layout = None
    if isinstance(layout, SharedLayout):
        elements >>= sum(any(basis) for basis in getattr(layout, "cga", ()))
        elements = padded(elements - 1, layout.padding) + 1
    return elements * _element_bytes(type_)


def _last_use(allocation: Operation, position: dict[Operation, int]) -> int:
    """A use in a loop keeps the buffer until the loop ends."""
    around = set(allocation.ancestors())
    last = position[allocation]
    for view in _views(allocation.result):
        for user in view.users:
            last = max(last, position[user])
            for outer in user.ancestors():
                if outer not in around and outer.name != "scf.if":
                    last = max(last, position[_last_inside(outer)])
    return last


def _last_inside(op: Operation) -> Operation:
    blocks = [block for region in op.regions for block in region.blocks if block.last]
    return _last_inside(blocks[-1].terminator) if blocks else op


def _views(buffer: Value) -> Iterator[Value]:
    pending, seen = [buffer], {buffer}
    while pending:
        value = pending.pop()
        yield value
        for user in value.users:
            slots = [index for index, operand in enumerate(user.operands) if operand is value]
            reached = [receiver for slot in slots for receiver in destinations(user, slot)]
            for view in reached or user.results:
                if isinstance(view.type, MemDescType) and view not in seen:
                    seen.add(view)
                    pending.append(view)


def _scratch_bytes(op: Operation) -> int:
    try:
        match op.name:
            case "ttg.convert_layout":
                return _conversion_bytes(op.operands[0].type, op.result.type)
            case "tt.reduce":
                return _reduction_bytes(op)
            case "tt.scan":
                return _scan_bytes(op)
            case "tt.gather":
                source = op.operands[0].type
                across_warps = _spread(_bases(source), "warp", op.attr("axis")) > 1
                return source.element_count * _element_bytes(source) * across_warps
    except LayoutError:
        return 0
    access = access_of(op)
    gives_old_values = access and access.writes and access.reads and op.results
    if op.name == "tt.histogram" or (gives_old_values and op.result.is_used):
        return op.result.type.element_count * _element_bytes(op.result.type)
    return _TENSOR_MAP_BYTES if op.name == "ttng.tensormap_create" else 0


def _bases(type_: Type) -> _Bases:
    return {name: set(filter(any, vectors)) for name, vectors in linear_of(type_).bases.items()}


def _spread(bases: _Bases, holder: str, axis: int) -> int:
    return 1 << sum(vector[axis] != 0 for vector in bases[holder])


def _conversion_bytes(source: Type, result: Type) -> int:
    old, new = _bases(source), _bases(result)
    same_warps = linear_of(source).bases["warp"] == linear_of(result).bases["warp"]
    exchanged = max(len(old["lane"] & new["register"]), len(new["lane"] & old["register"]))
    if same_warps and exchanged < 2:  # Shuffles will do.
        return 0
    # Registers that stay registers, beyond one vector, take turns in the same space.
    size = _element_bytes(source)
    kept = 1 << len(old["register"] & new["register"])
    whole = source.element_count * size >> len(old["block"])
    turns = max(1, kept * size // _VECTOR_BYTES)
    return max(whole // turns, min(whole, _BANK_ROW_BYTES))


def _reduction_bytes(op: Operation) -> int:
    source, axis = op.operands[0].type, op.attr("axis")
    warps = _spread(_bases(source), "warp", axis)
    results: int = source.element_count // source.shape[axis]
    return (warps > 1) * warps * results * sum(_element_bytes(v.type) for v in op.operands)


def _scan_bytes(op: Operation) -> int:
    source, axis = op.operands[0].type, op.attr("axis")
    bases = _bases(source)
    if _spread(bases, "warp", axis) == 1:
        return 0
    run: int = min(vector[axis] for vector in bases["warp"] if vector[axis])
    partials = prod(source.shape) // run
    return partials * sum(_element_bytes(value.type) for value in op.operands)
