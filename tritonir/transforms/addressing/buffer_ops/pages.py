"""Cuts a load from several pages of a paged cache into one load for each page.

The block table's lanes come in a few runs of equal addresses, so each run is one scalar. Load k
has that scalar in place of the table's tensor, and a mask that keeps only run k, where the two
agree. The loads' masks are disjoint and make up the original's, and selects join the results.

It pays only if each thread holds elements of every page. LLVM then knows each mask bit of a page,
and drops the instructions of the other pages, so that no more are issued than before.
"""

from __future__ import annotations

from typing import NamedTuple

from tritonir.analysis.addresses.accesses import Access
from tritonir.analysis.addresses.elements import Element, elements_behind
from tritonir.analysis.integers.ranges import integer_bits
from tritonir.analysis.integers.runs import Runs
from tritonir.ir import DialectAttr, Operation, TensorType, Type, Value, i1, i32
from tritonir.rewrite import Builder, replace
from tritonir.rewrite.dead_code import erase_unneeded
from tritonir.transforms.addressing.scalar_loads import (
    ScalarMaker,
    active_source,
    can_load_by_blocks,
    is_plain_load,
    with_substitute,
)

# Each costs a descriptor of four scalar registers.
_MOST_PAGES = 4


class Paging(NamedTuple):
    """Runs of `length` lanes, along the access's `axis`, share one entry of the `table`."""

    table: Operation
    source: Element
    axis: int
    length: int

    @property
    def pages(self) -> int:
        return self.table.result.type.element_count // self.length


class PagedLoad(NamedTuple):
    """The `parts` stand beside the access until it is replaced with `joined`, or they go."""

    access: Access
    table: Operation
    parts: list[Operation]
    joined: Value

    def keep(self) -> None:
        unneeded = self.access.op.operands
        replace(self.access.op, self.joined)
        erase_unneeded(unneeded)

    def drop(self) -> None:
        erase_unneeded([self.joined])


def paging_of(access: Access, runs: Runs) -> Paging | None:
    """If the address has one loaded tensor, which is a vector of several runs."""
    loaded = [
        (value.op, (value, axes))
        for value, axes in elements_behind(access.pointers)
        if value.op and "load" in value.op.name and integer_bits(value)
    ]
    if len(loaded) != 1:
        return None
    table, source = loaded[0]
    if not is_plain_load(table) or len(table.result.type.shape) != 1 or not source[1]:
        return None
    axis, length = source[1][0], runs[table.operands[0]].constancy[0]
    is_paged = 1 < length < table.result.type.element_count
    return Paging(table, source, axis, length) if is_paged and axis is not None else None


def pays(access: Access, paging: Paging) -> bool:
    """Whether the page of an element depends on its register alone, and on no lane or warp."""
    from tritonir.layouts import LayoutError, layout_of

    type_ = access.pointers.type
    try:
        layout = layout_of(type_)
        bases = layout.to_linear(type_.shape).bases if layout else None
    except LayoutError:
        return False
    return (
        bases is not None
        and paging.pages <= _MOST_PAGES
        and all(
            step[paging.axis] < paging.length
            for name, steps in bases.items()
            for step in steps
            if name != "register"
        )
    )


def can_split(access: Access, paging: Paging, runs: Runs) -> bool:
    return (
        is_plain_load(access.op)
        and can_load_by_blocks(paging.table, (paging.length,), runs)
        and active_source(access, paging.table) is not None
        and pays(access, paging)
    )


def split_by_page(access: Access, paging: Paging, scalars: ScalarMaker) -> PagedLoad | None:
    op, table = access.op, paging.table
    found = [scalars.load_at(table, (page * paging.length,)) for page in range(paging.pages)]
    entries = [entry for entry in found if entry]
    if len(entries) < len(found):
        erase_unneeded(entries)
        return None
    build, mask, parts = Builder.before(op), op.operand("mask"), []
    joined: Value | None = None
    for page, entry in enumerate(entries):
        everywhere = Builder.before(table).splat(entry, table.result.type)
        on_page = _is_on_page(build, access.pointers.type, paging, page)
        operands = {
            "ptr": with_substitute(access.pointers, paging.source, everywhere),
            "mask": build.binary("arith.andi", mask, on_page) if mask else on_page,
            "other": op.operand("other"),
        }
        parts.append(build.op("tt.load", operands, [op.result.type], op.attributes))
        joined = build.select(on_page, parts[-1].result, joined) if joined else parts[-1].result
    assert joined is not None
    return PagedLoad(access, table, parts, joined)


def _is_on_page(build: Builder, like: Type, paging: Paging, page: int) -> Value:
    assert isinstance(like, TensorType)
    others = [axis for axis in range(len(like.shape)) if axis != paging.axis]
    shape = tuple(1 if axis in others else size for axis, size in enumerate(like.shape))
    types = [TensorType(shape, i1, like.encoding)]
    for axis in reversed(others):
        types.append(without_axis(types[-1], axis))
    vector = types.pop().with_element(i32)
    lanes = build.value("tt.make_range", vector, start=0, end=vector.element_count)
    pages = build.binary("arith.divsi", lanes, build.constant(paging.length, vector))
    test = build.compare("eq", pages, build.constant(page, vector))
    for axis in others:
        test = build.value("tt.expand_dims", types.pop(), test, axis=axis)
    return test if shape == like.shape else build.value("tt.broadcast", like.with_element(i1), test)


def without_axis(type_: TensorType, axis: int) -> TensorType:
    layout = type_.encoding and DialectAttr.of("ttg.slice", {"dim": axis, "parent": type_.encoding})
    return TensorType(type_.shape[:axis] + type_.shape[axis + 1 :], type_.scalar, layout)
