"""`--scalar-loads`: a load whose lanes all read one address reads it once, as a scalar.

This is how a paged cache's block table is read when a tile lies within one page. The page's number
is then visibly the same on all lanes, so it can join the scalar base of the loads that use it.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import inf
from typing import ClassVar

from tritonir.analysis.addresses.accesses import Access, accesses_of
from tritonir.analysis.addresses.elements import (
    Element,
    Numbering,
    elements_behind,
    inputs_of,
    is_decided_by_first,
)
from tritonir.analysis.addresses.splits import is_pointer
from tritonir.analysis.flow.loops import kernel_test
from tritonir.analysis.integers.facts import HINTS, own_axes
from tritonir.analysis.integers.ranges import Ranges, integer_bits
from tritonir.analysis.integers.runs import Runs
from tritonir.dialects import is_removable
from tritonir.ir import Function, Module, Operation, Value
from tritonir.rewrite import Builder, constant_value, element_at, erase_if_dead, replace
from tritonir.rewrite.dead_code import erase_unneeded
from tritonir.transforms.framework.base import Pass, PassContext, Remark
from tritonir.transforms.guards.binding import FALLBACK_MARK

_SCALAR = "all its lanes read one address, so it is now a scalar load"
_KEPT_ATTRIBUTES = ("cache", "evict")
_KEEPING_LANES_APART = (
    *("tt.addptr", "arith.addi", "arith.muli", "arith.extsi"),
    *("tt.broadcast", "tt.expand_dims", "ttg.convert_layout"),
)
_MOST_OPS_BETWEEN_TWINS = 32


@dataclass(frozen=True)
class ScalarLoads(Pass):
    """Load one scalar where all lanes of a load are proved to read the same address."""

    name = "scalar-loads"
    reasons: ClassVar = {"scalar": "Converted. All its lanes read one address."}

    def run(self, module: Module, context: PassContext) -> None:
        is_kernel = kernel_test(module)
        for function in module.functions:
            context.remarks += make_loads_scalar(function, self, is_kernel=is_kernel(function))


def make_loads_scalar(function: Function, reporter: Pass, *, is_kernel: bool) -> list[Remark]:
    """A remark for each load that was replaced. With none, the function is as it was."""
    loads = [access for access in accesses_of(function) if _may_be_uniform(access)]
    if not loads:
        return []
    ranges = Ranges(function, is_kernel=is_kernel)
    runs, remarks, unneeded = Runs(ranges), [], []
    chosen = [
        load
        for load in loads
        if ranges.is_reachable(load.op)
        and runs.is_uniform(load.pointers)
        and can_load_by_blocks(load.op, load.pointers.type.shape, runs)
    ]
    is_uniform = {load.op: runs.is_uniform(load.op.result) for load in chosen}
    scalars = ScalarMaker()
    for op, _, _ in chosen:
        scalar = scalars.load_at(op, (0,) * len(op.result.type.shape))
        if scalar is None:
            continue
        remarks.append(reporter.remark(op, "converted", _SCALAR, reason="scalar"))
        build, type_, mask = Builder.before(op), op.result.type, op.operand("mask")
        whole = splat = build.splat(scalar, type_)
        if mask and not is_uniform[op]:
            whole = build.select(mask, splat, op.operand("other") or build.constant(0, type_))
            for access in accesses_of(function):
                if source := active_source(access, op):
                    unneeded.append(access.pointers)
                    pointers = with_substitute(access.pointers, source, splat)
                    access.op.set_operand(access.op.operands.index(access.pointers), pointers)
        for hint in filter(op.attributes.__contains__, HINTS):
            assert whole.op is not None
            whole.op.set_attribute(hint, op.attributes[hint])
        unneeded += [whole, *op.operands]
        replace(op, whole)
    erase_unneeded(unneeded)
    return remarks


def _may_be_uniform(access: Access) -> bool:
    """Spares most kernels the analysis: a lane's number reaches their addresses undivided."""
    if not is_plain_load(access.op):
        return False
    pending, seen = [access.pointers], set()
    while pending:
        value = pending.pop()
        op = value.op
        if value in seen or value.type.element_count == 1:
            continue
        seen.add(value)
        if op is None:
            loop = value.block and value.block.parent
            if loop and loop.name == "scf.for":
                pending.append(loop.operands[value.index + 2])
            continue
        if op.name == "tt.make_range":
            return False
        if op.name in _KEEPING_LANES_APART:
            pending += op.operands
    return True


def is_plain_load(op: Operation) -> bool:
    """Whether it may be cut into other loads."""
    special = ("isVolatile", "boundaryCheck", "padding", "cachePolicy")
    return (
        op.name == "tt.load"
        and FALLBACK_MARK not in op.attributes
        and not any(map(op.attr, special))
        and op.attr("cache") != "cv"
        and not is_pointer(op.result)
    )


def can_load_by_blocks(load: Operation, lengths: tuple[int, ...], runs: Runs) -> bool:
    """Whether a scalar load for each block of equal addresses reads only what the load does."""
    mask = load.operand("mask")
    return mask is None or is_decided_by_first(mask, lengths, runs)


class ScalarMaker:
    """Triton repeats a load for each layout that it is needed in. Such twins get one scalar."""

    def __init__(self) -> None:
        self._numbering = Numbering()
        self._loaded: dict[tuple[object, ...], Value] = {}

    def load_at(self, load: Operation, index: tuple[int, ...]) -> Value | None:
        """One element of a load's result, unless its operands cannot be had as scalars."""
        build = Builder.before(load)
        found = [element_at(build, operand, index) for operand in load.operands]
        operands = [value for value in found if value]
        if len(operands) < len(found):
            erase_if_dead(operands)
            return None
        type_ = load.result.type.scalar
        if len(operands) == 2:  # Both back ends give a masked lane zero, and kernels rely on it.
            operands.append(build.constant(0, type_))
        attributes = {key: item for key, item in load.attributes.items() if key in _KEPT_ATTRIBUTES}
        key = (*attributes.items(), *(self._numbering[value, ()] for value in operands))
        twin = self._loaded.get(key)
        if twin and twin.op and _is_still_current(twin.op, load):
            erase_if_dead(operands)
            return twin
        self._loaded[key] = build.value("tt.load", type_, *operands, **attributes)
        return self._loaded[key]


def _is_still_current(earlier: Operation, load: Operation) -> bool:
    op = load.previous
    for _ in range(_MOST_OPS_BETWEEN_TWINS):
        if op is None or op is earlier or op.regions or not is_removable(op):
            break
        op = op.previous
    return op is earlier


def active_source(access: Access, load: Operation) -> Element | None:
    """The one element of a load in each lane's address, if active lanes only use active ones."""
    elements = elements_behind(access.pointers)
    used = [each for each in elements if each[0] is load.result]
    if len(used) != 1 or not all(map(_is_total, ops_using(used[0], elements).values())):
        return None
    ours, theirs = access.op.operand("mask"), load.operand("mask")
    if theirs and not (ours and Numbering().implies((ours, own_axes(ours)), (theirs, used[0][1]))):
        return None
    return used[0]


def with_substitute(pointers: Value, source: Element, substitute: Value) -> Value:
    """Compute the pointers again, with another tensor for one element that they are made from."""
    copies = {source: substitute}
    for element, op in ops_using(source, elements_behind(pointers)).items():
        operands = [copies.get(each, each[0]) for each in inputs_of(element)]
        kept = {key: item for key, item in op.attributes.items() if key != "overflowFlags"}
        copies[element] = Builder.after(op).value(op.name, op.result.type, *operands, **kept)
    return copies[pointers, own_axes(pointers)]


def ops_using(source: Element, elements: list[Element]) -> dict[Element, Operation]:
    """Those of `elements` that are computed from `source`, in the same order."""
    found: dict[Element, Operation] = {}
    for element in elements:
        op = element[0].op
        if op and any(each == source or each in found for each in inputs_of(element)):
            found[element] = op
    return found


def _is_total(op: Operation) -> bool:
    """Whether it is defined on whatever a substitute puts in the lanes that are not active."""
    if not any(word in op.name for word in ("div", "rem", "arith.sh")):
        return True
    right = constant_value(op.operands[1]) or 0
    return 0 < right < (integer_bits(op.result) if "arith.sh" in op.name else inf)
