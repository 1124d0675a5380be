"""Says what kind of loaded index keeps an access to a large tensor from being a buffer op."""

from __future__ import annotations

from tritonir.analysis.addresses.accesses import Access
from tritonir.analysis.addresses.elements import elements_behind
from tritonir.analysis.integers.ranges import Ranges
from tritonir.analysis.integers.runs import Runs
from tritonir.ir import Operation, Value
from tritonir.transforms.addressing.buffer_ops import pages

_QUOTIENTS = ("arith.divsi", "arith.divui", "arith.shrsi", "arith.shrui")


def about_pages(access: Access, index: Value, name: str, ranges: Ranges) -> tuple[str, str] | None:
    """Why, and the fix, if `index` was read from a block table at `token // page size`."""
    table, runs = index.op, Runs(ranges)
    quotient = _quotient_behind(table, runs) if table and table.name == "tt.load" else None
    if table is None or quotient is None:
        return None
    tokens, size = quotient.operands
    tile, run = tokens.type.element_count, max(runs[quotient.result].constancy)
    page = _page_size(quotient, ranges)
    if run >= tile:
        why = f"its tile lies in one page, but the load of `{name}` cannot be made a scalar"
        return why, "load the page's number as a scalar: `tl.load(table + start // PAGE)`"
    if run > 1 or (page and page < tile):
        why = f"its tile of {tile} tokens spans several pages, which `{name}` may put far apart"
        paging = pages.paging_of(access, runs)
        if paging and pages.can_split(access, paging, runs):
            return why, "with a guard, it becomes one load for each page if its strides allow"
        why += ", and one load for each page would take more instructions"
        return why, f"use pages of a multiple of {tile} tokens, or tiles no larger than a page"
    why = f"its tile of {tile} tokens may straddle two pages, which `{name}` may put far apart"
    if (page or ranges[size].divisor) % tile:
        return why, f"make the page size a constexpr that is a multiple of {tile}"
    if max(a.divisibility for a in runs[tokens].axes if a.contiguity == tile) < tile:
        return (
            why,
            f"start each tile at a multiple of {tile}: round the loop's start down, and mask",
        )
    why = f"its tile's first token may be negative, and then `{name}` would name two pages"
    return why, "add `tl.assume` lines that keep the loop's bounds from 0 to 2**24"


def _quotient_behind(load: Operation, runs: Runs) -> Operation | None:
    for value, _ in elements_behind(load.operands[0]):
        op = value.op
        if op and op.name in _QUOTIENTS and runs.is_uniform(op.operands[1]):
            tokens = op.operands[0]
            if max(runs[tokens].contiguity) == tokens.type.element_count:
                return op
    return None


def _page_size(quotient: Operation, ranges: Ranges) -> int | None:
    number = ranges[quotient.operands[1]].value
    return 1 << number % 64 if number is not None and "shr" in quotient.name else number
