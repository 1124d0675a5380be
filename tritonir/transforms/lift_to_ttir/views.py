"""Reduces shared-memory code to plain loads and stores of whole buffers or of their slots."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tritonir.dialects import view_of
from tritonir.dialects.traits import View
from tritonir.ir import DenseArrayAttr, Function, Operation, TensorType, Type, Value, i64
from tritonir.rewrite import Builder, replace
from tritonir.targets import Target
from tritonir.transforms.lift_to_ttir import tensors
from tritonir.transforms.lift_to_ttir.values import cannot_lift, constant_of, zero

_WAITS = ("ttg.async_wait", "ttg.async_commit_group", "amdg.async_wait")
_LOAD_ATTRIBUTES = ("cache", "evict", "isVolatile")


class _Lens(NamedTuple):
    """How to read a view out of its parent's contents, and how to write it into them."""

    read: Callable[[Builder, Value], Value]
    write: Callable[[Builder, Value, Value], Value]


def contents_type(view: Value) -> Type:
    return TensorType(view.type.shape, view.type.scalar)


def simplify_accesses(function: Function, target: Target | None) -> None:
    """Afterwards the only views left select one slot of a ring buffer."""
    for op in function.walk("ttg.local_dealloc"):
        op.erase()
    _complete_copies_at_once(function, target)
    for op in function.walk("ttg.local_alloc"):
        if op.operands:
            _store(Builder.after(op), op.operands[0], op.result)
            op.remove_operand(0)
    # Backwards, so that a view of a view has become an access of its parent by then.
    for op in reversed(function.walk()):
        if view_of(op) is View.MEMORY and not _is_ring_slot(op):
            _move_accesses_to_parent(op)


def _complete_copies_at_once(function: Function, target: Target | None) -> None:
    """A program may not look at a copy before it has waited, so no one can tell."""
    copies = function.walk("ttg.async_copy_global_to_local")
    pipelined = set(filter(_fills_a_pipeline_slot, copies))
    for op in function.walk("ttg.local_load"):
        op.set_operands(op.operands[:1], op.operand_names[:1])
    for op in function.walk(*_WAITS):
        op.set_operands((), ())
    for op in copies:
        builder = Builder.before(op)
        pointers, view = op.operands[:2]
        mask, other = op.operand("mask"), op.operand("other")
        # With no `other`, NVIDIA's copy writes zeros to masked slots, and AMD's leaves them alone.
        if mask and not other:
            if target is None or target.backend != "hip":
                other = zero(builder, contents_type(view))
            elif op not in pipelined:
                other = _load(builder, view)
        operands = {"ptr": pointers, "mask": mask, "other": other}
        kept = {name: op.attributes[name] for name in _LOAD_ATTRIBUTES if name in op.attributes}
        _store(builder, builder.op("tt.load", operands, [contents_type(view)], kept).result, view)
        replace(op, builder.op("ttg.async_commit_group", results=[op.result.type]))


def _fills_a_pipeline_slot(copy: Operation) -> bool:
    """Whether Triton's pipeliner made the copy from a load, whose masked lanes were undefined.

    It commits each copy by its token, which a kernel's author has no way to write.
    """
    return any(user.name == "ttg.async_commit_group" for user in copy.result.users)


def erase_waits(function: Function) -> None:
    """Call once the loops no longer carry their tokens."""
    for op in function.walk(*_WAITS):
        if not any(token.is_used for token in op.results):
            op.erase()


def _load(builder: Builder, view: Value) -> Value:
    return builder.value("ttg.local_load", contents_type(view), view)


def _store(builder: Builder, value: Value, view: Value) -> None:
    builder.op("ttg.local_store", {"src": value, "dst": view})


def _drops_first_dimension(op: Operation) -> bool:
    return (
        op.name in ("ttg.memdesc_index", "ttg.memdesc_subview")
        and op.result.type.shape == op.operands[0].type.shape[1:]
        and all(constant_of(offset) == 0 for offset in op.operands[2:])
    )


def _is_ring_slot(op: Operation) -> bool:
    buffer = op.operands[0]
    is_allocation = buffer.op is not None and buffer.op.name == "ttg.local_alloc"
    return is_allocation and all(map(_drops_first_dimension, buffer.users))


def _move_accesses_to_parent(view: Operation) -> None:
    lens, parent = _lens(view), view.operands[0]
    for access in view.result.users:
        builder = Builder.before(access)
        if access.name == "ttg.local_load":
            replace(access, lens.read(builder, _load(builder, parent)))
        elif access.name == "ttg.local_store":
            contents = lens.write(builder, _load(builder, parent), access.operands[0])
            _store(builder, contents, parent)
            access.erase()
        else:
            raise cannot_lift(access, f"it takes a view made by '{view.name}'")
    view.erase()


def _lens(view: Operation) -> _Lens:
    whole, part = view.operands[0].type.shape, view.result.type.shape
    if view.name == "ttg.memdesc_trans":
        order = view.attr("order")
        inverse = [order.index(axis) for axis in range(len(order))]
        return _Lens(
            lambda builder, value: tensors.transpose(builder, value, order),
            lambda builder, _, value: tensors.transpose(builder, value, inverse),
        )
    if view.name == "ttg.memdesc_reshape":
        return _Lens(
            lambda builder, value: tensors.reshape(builder, value, part),
            lambda builder, _, value: tensors.reshape(builder, value, whole),
        )
    if _drops_first_dimension(view) and all(size.bit_count() == 1 for size in whole):
        index = view.operands[1]
        return _Lens(
            lambda builder, value: tensors.extract_row(builder, value, index),
            lambda builder, old, value: tensors.insert_row(builder, old, index, value),
        )
    if view.name in ("ttg.memdesc_reinterpret", "ttng.tmem_subslice"):
        raise cannot_lift(view, "what it does with shared memory has no form as a value")
    offsets = view.attr("offsets") or [constant_of(offset) for offset in view.operands[1:]]
    if None in offsets or not tensors.is_tile(whole, offsets, part):
        raise cannot_lift(view, "it is not an aligned tile at a constant offset")
    return _Lens(
        lambda builder, value: _slice(builder, value, offsets, contents_type(view.result)),
        lambda builder, old, value: tensors.insert(builder, old, offsets, value),
    )


def _slice(builder: Builder, value: Value, offsets: Sequence[int], type_: Type) -> Value:
    # One op for now, so that a dot that was cut into slices is easy to put together again.
    starts = DenseArrayAttr(tuple(offsets), i64)
    return builder.value("amdg.extract_slice", type_, value, static_offsets=starts)
