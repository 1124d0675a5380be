"""Turns shared-memory buffers into values."""

from __future__ import annotations

from tritonir.ir import Block, Function, MemDescType, Operation, Value, i1, i32
from tritonir.rewrite import Builder, replace
from tritonir.transforms.lift_to_ttir.slots import Ring, reads_see_own_stores, slot_count
from tritonir.transforms.lift_to_ttir.values import (
    cannot_lift,
    is_after,
    sources,
    zero,
)
from tritonir.transforms.lift_to_ttir.views import contents_type

_SLOT_VIEWS = ("ttg.memdesc_index", "ttg.memdesc_subview")
_MAKERS = ("ttg.local_alloc", *_SLOT_VIEWS)
_CARRIERS = ("scf.for", "scf.if", "scf.while", "scf.yield", "scf.condition", "arith.select")


def buffers_to_values(function: Function) -> None:
    """Expects what `views.simplify_accesses` leaves."""
    for ring in _rings(function):
        if _is_written_once(ring) or reads_see_own_stores(ring, _home_block(ring)):
            _forward_stores(ring)
        else:
            _SlotVariables(ring).rewrite(_home_block(ring))


def _rings(function: Function) -> list[Ring]:
    views = [
        value
        for op in function.walk()
        for value in op.defined_values
        if isinstance(value.type, MemDescType)
    ]
    groups = {view: [view] for view in views}
    for view in views:
        _check_is_understood(view)
        is_slot = view.op is not None and view.op.name in _SLOT_VIEWS
        for source in view.op.operands[:1] if view.op and is_slot else sources(view):
            if groups[source] is not groups[view]:
                merged = groups[source] + groups[view]
                groups.update(dict.fromkeys(merged, merged))
    return [
        Ring([v.op for v in group if v.op and v.op.name == "ttg.local_alloc"], group)
        for view, group in groups.items()
        if group[0] is view
    ]


def _check_is_understood(view: Value) -> None:
    maker = view.owner if isinstance(view.owner, Operation) else view.owner.parent
    for op in (maker, *view.users):
        if op and op.name not in (*_MAKERS, *_CARRIERS, "ttg.local_load", "ttg.local_store"):
            raise cannot_lift(op, "what it does with shared memory has no form as a value")


def _is_written_once(ring: Ring) -> bool:
    return not any(view.type.mutable for view in ring.views if isinstance(view.type, MemDescType))


def _home_block(ring: Ring) -> Block:
    """The block of the function that holds the whole ring."""
    blocks = {}
    for view in ring.views:
        for op in filter(None, (view.op, *view.users)):
            top = next(o for o in (op, *op.ancestors()) if o.parent and o.parent.name == "tt.func")
            blocks[top.block] = op
    (home, _), *others = blocks.items()
    if others or home is None:
        raise cannot_lift(others[0][1], "its buffer is also used across a 'cf' branch")
    return home


def _erase_makers(ring: Ring) -> None:
    for view in ring.views:
        if view.op and view.op.name in _SLOT_VIEWS:
            view.op.erase()
    for allocation in ring.allocations:
        allocation.erase()


def _forward_stores(ring: Ring) -> None:
    """Each view becomes the tensor last stored through it, and zeros until then."""
    loads, stores = ring.accesses("ttg.local_load"), ring.accesses("ttg.local_store")
    for view in ring.views:
        own = [op for op in stores if op.operands[1] is view and op.block is view.block]
        for user in view.users:
            if user.name not in ("ttg.local_store", *_SLOT_VIEWS):
                user.replace_operand(view, _contents_at(user, view, own))
    for view in ring.views:
        view.set_type(contents_type(view))
    for store in stores:
        store.erase()
    for load in loads:
        replace(load, load.operands[0])
    _erase_makers(ring)


def _contents_at(user: Operation, view: Value, stores: list[Operation]) -> Value:
    latest = None
    for store in stores:
        if is_after(user, store) and (latest is None or is_after(store, latest)):
            latest = store
    if latest:
        return latest.operands[0]
    if view.op and view.op.name in _MAKERS:
        return zero(Builder.before(view.op), contents_type(view))
    return view


class _SlotVariables:
    """The general way: a variable for each slot, and a slot number for each view."""

    def __init__(self, ring: Ring) -> None:
        self._ring = ring
        self._loads = set(ring.accesses("ttg.local_load"))
        self._stores = set(ring.accesses("ttg.local_store"))
        self._slots: dict[Operation, range] = {}
        self._count = 0
        for allocation in ring.allocations:
            self._check_one_instance(allocation)
            self._slots[allocation] = range(self._count, self._count + slot_count(allocation))
            self._count = self._slots[allocation].stop
        writers = (*self._stores, *ring.allocations)
        self._around_writes = {outer for op in writers for outer in op.ancestors()}
        buffers = [op.result for op in ring.allocations]
        self._type = contents_type(next((v for v in ring.views if v not in buffers), buffers[0]))

    def _check_one_instance(self, allocation: Operation) -> None:
        for loop in allocation.ancestors():
            if loop.name != "scf.if" and any(v in self._ring.views for v in loop.results):
                raise cannot_lift(allocation, "it is still in use when its loop allocates it again")

    def rewrite(self, home: Block) -> None:
        self._visit(home, [zero(Builder.at_start(home), self._type)] * self._count)
        for view in self._ring.views:
            if view.op and view.op.name in _MAKERS:
                number = self._slot_number(view.op)
                for user in view.users:
                    if user.name not in _SLOT_VIEWS:
                        user.replace_operand(view, number)
        for view in self._ring.views:
            view.set_type(i32)
        _erase_makers(self._ring)

    def _slot_number(self, maker: Operation) -> Value:
        builder = Builder.before(maker)
        allocation = maker.operands[0].op if maker.operands else maker
        assert allocation is not None
        first = builder.constant(self._slots[allocation].start, i32)
        return builder.binary("arith.addi", first, maker.operands[1]) if maker.operands else first

    def _visit(self, block: Block, slots: list[Value]) -> list[Value]:
        """Rewrite the block's accesses, and give the slots' contents at its end."""
        for op in block:
            builder = Builder.before(op)
            if op in self._slots:
                fresh = zero(builder, self._type)
                slots = [fresh if i in self._slots[op] else old for i, old in enumerate(slots)]
            elif op in self._loads:
                contents = slots[0]
                for number, slot in enumerate(slots[1:], start=1):
                    contents = self._if_slot(builder, op.operands[0], number, slot, contents)
                replace(op, contents)
            elif op in self._stores:
                value, view = op.operands
                slots = [self._if_slot(builder, view, i, value, old) for i, old in enumerate(slots)]
                op.erase()
            elif op in self._around_writes:
                slots = self._thread_through(op, slots)
            else:
                for inner in (inner for region in op.regions for inner in region.blocks):
                    self._visit(inner, slots)
        return slots

    def _if_slot(self, builder: Builder, view: Value, number: int, yes: Value, no: Value) -> Value:
        if self._count == 1:
            return yes
        # The view is not a slot number yet, so its type cannot be gone by.
        is_slot = builder.value(
            "arith.cmpi", i1, view, builder.constant(number, i32), predicate="eq"
        )
        return builder.select(is_slot, yes, no)

    def _thread_through(self, op: Operation, slots: list[Value]) -> list[Value]:
        if op.name not in ("scf.for", "scf.if", "scf.while"):
            raise cannot_lift(op, "it writes shared memory in its region")
        if op.name != "scf.if":
            group = "initArgs" if op.name == "scf.for" else "inits"
            op.set_operands((*op.operands, *slots), (*op.operand_names, *[group] * len(slots)))
        for region in op.regions:
            if not region.blocks:
                Builder.at_end(region.add_block(Block())).op("scf.yield")
            block = region.entry
            entering = slots if op.name == "scf.if" else [block.add_argument(v.type) for v in slots]
            end = block.terminator
            group = "args" if end.name == "scf.condition" else "results"
            for slot in self._visit(block, entering):
                end.insert_operand(len(end.operands), group, slot)
        return [op.add_result(slot.type) for slot in slots]
