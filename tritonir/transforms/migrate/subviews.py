"""In 3.5 `ttg.memdesc_subview` became two ops: `memdesc_index` and `memdesc_subslice`."""

from __future__ import annotations

from tritonir.ir import DenseArrayAttr, MemDescType, Operation, Type, Value, i32, i64
from tritonir.rewrite import Builder, constant_value, erase_if_dead, replace
from tritonir.transforms.migrate.step import Step

_PASSES_MEMORY_ON = ("ttg.local_alloc", "ttg.local_dealloc", "ttg.warp_specialize", "scf.")


def migrate_subviews(step: Step) -> None:
    subviews = step.module.walk("ttg.memdesc_subview")
    if step.target >= (3, 5):
        _give_barrier_arrays_rows(step, subviews)
        for op in subviews:
            _split(step, op)
        return
    if step.target == (3, 4):  # It already takes only one of the two steps at a time.
        for op in filter(_indexes_and_slices, subviews):
            _split(step, op)
    for op in step.module.walk("ttg.memdesc_index", "ttg.memdesc_subslice"):
        _join(op)


def _indexes_and_slices(op: Operation) -> bool:
    source, _, *offsets = op.operands
    drops_dimension = len(op.result.type.shape) < len(source.type.shape)
    return drops_dimension and any(constant_value(offset) != 0 for offset in offsets)


def _join(op: Operation) -> None:
    source, *index = op.operands
    constants = op.attr("offsets") or (0,) * (len(source.type.shape) - len(index))
    builder = Builder.before(op)
    values = {offset: builder.constant(offset, i32) for offset in dict.fromkeys(constants)}
    operands = {"src": [source], "offsets": [*index, *(values[offset] for offset in constants)]}
    attributes = {name: item for name, item in op.attributes.items() if name != "offsets"}
    replace(op, builder.op("ttg.memdesc_subview", operands, [op.result.type], attributes))


def _split(step: Step, op: Operation) -> None:
    view, *offsets = op.operands
    wanted = _memdesc(op.result)
    builder = Builder.before(op)
    while len(view.type.shape) > len(wanted.shape):
        whole = _memdesc(view)
        fits = whole.shape[1:] == wanted.shape
        row = wanted if fits else _reshaped(whole, whole.shape[1:], None)
        view = builder.value("ttg.memdesc_index", row, view, offsets.pop(0))
    constants = [constant_value(offset) for offset in offsets]
    if None in constants and view.type.shape != wanted.shape:
        raise step.refusal(op, "at a computed offset within a tile")
    if view.type is not wanted:
        whole = _memdesc(view)
        starts = DenseArrayAttr(tuple(int(constant or 0) for constant in constants))
        window = _reshaped(wanted, wanted.shape, whole.alloc_shape or whole.shape)
        view = builder.value("ttg.memdesc_subslice", window, view, offsets=starts)
    if view.op and view is not op.operands[0]:
        view.op.set_attributes({**view.op.attributes, **op.attributes})
    replace(op, view)
    erase_if_dead(offsets)


def _give_barrier_arrays_rows(step: Step, subviews: list[Operation]) -> None:
    """An array of N barriers was `Nxi64`. Indexing now drops a dimension, so it is `Nx1xi64`."""
    arrays = {
        op.operands[0].type
        for op in subviews
        if op.result.type.shape == (1,) and op.operands[0].type.shape[1:] == ()
        if op.operands[0].type.shape != (1,)
    }
    if not arrays:
        return
    for op in step.module.walk():
        for value in op.defined_values:
            if value.type in arrays:
                _add_row_dimension(step, value)


def _add_row_dimension(step: Step, array: Value) -> None:
    owner = array.op or (array.block and array.block.parent)
    for op in (owner, *array.users):
        if op and op.name == "ttg.memdesc_subview" and op.result.type.shape == (1,):
            op.insert_operand(2, "offsets", Builder.before(op).constant(0, i32))
        elif op and not (op.name.startswith(_PASSES_MEMORY_ON) and _holds_no_tensor(op)):
            raise step.refusal(op, "on an array that is also viewed element by element")
    array.set_type(_reshaped(_memdesc(array), (*array.type.shape, 1), None))


def _holds_no_tensor(op: Operation) -> bool:
    return op.name != "ttg.local_alloc" or not op.operands


def without_outer_allocation(type_: MemDescType) -> MemDescType:
    """From 3.6 a view no longer lists the dimensions that indexing dropped."""
    is_barrier = type_.shape == (1,) and type_.element is i64
    inner = None if is_barrier else type_.alloc_shape and type_.alloc_shape[-len(type_.shape) :]
    return _reshaped(type_, type_.shape, inner)


def _memdesc(value: Value) -> MemDescType:
    type_: Type = value.type
    if not isinstance(type_, MemDescType):
        raise value.users[0].error(f"expected a !ttg.memdesc, but found {type_}")
    return type_


def _reshaped(
    like: MemDescType, shape: tuple[int, ...], allocation: tuple[int, ...] | None
) -> MemDescType:
    allocation = None if allocation == shape else allocation
    return MemDescType(
        shape, like.element, like.encoding, like.memory_space, like.mutable, allocation
    )
