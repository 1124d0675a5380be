"""`--lift-to-ttir`: from one GPU's TTGIR back to IR that Triton can compile for any."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

from tritonir import dialects
from tritonir.analysis.flow.origins import PointerOrigins
from tritonir.ir import Function, MemDescType, Module, Operation
from tritonir.targets import target_of
from tritonir.transforms.addressing.lower_buffer_ops import LowerBufferOps
from tritonir.transforms.cleanup.cse import CSE
from tritonir.transforms.cleanup.dce import DCE
from tritonir.transforms.framework.base import Pass, PassContext
from tritonir.transforms.lift_to_ttir.element_order import fix_element_order
from tritonir.transforms.lift_to_ttir.epilogue import absorb_epilogue
from tritonir.transforms.lift_to_ttir.foreign_code import check_is_elementwise
from tritonir.transforms.lift_to_ttir.hazards import BARRIERS, Origins, loads_may_move
from tritonir.transforms.lift_to_ttir.layouts import erase_layouts, erase_target, names_a_layout
from tritonir.transforms.lift_to_ttir.microscaling import lift_upcasts, orient_scales
from tritonir.transforms.lift_to_ttir.prefetch import load_where_used
from tritonir.transforms.lift_to_ttir.rotation import step_addresses_first
from tritonir.transforms.lift_to_ttir.scheduling import erase_scheduling
from tritonir.transforms.lift_to_ttir.shared_memory import buffers_to_values
from tritonir.transforms.lift_to_ttir.slices import lift_slices
from tritonir.transforms.lift_to_ttir.values import cannot_lift
from tritonir.transforms.lift_to_ttir.views import erase_waits, simplify_accesses
from tritonir.transforms.lift_to_ttir.warp_groups import lift_warp_group_dots

__all__ = ["LiftToTTIR"]

_TTIR_DIALECTS = ("arith", "builtin", "cf", "llvm", "math", "scf", "tt", "ub")


@dataclass(frozen=True)
class LiftToTTIR(Pass):
    """Erase layouts, turn shared memory into values and undo pipelining, which leaves TTIR."""

    name = "lift-to-ttir"
    reasons: ClassVar = {
        "not-pipelined": "The loop may write what it reads, so Triton must not pipeline it.",
    }

    def run(self, module: Module, context: PassContext) -> None:
        LowerBufferOps().run(module, context)
        if not _has_layouts(module):
            return
        pipelined = set(filter(_carries_shared_memory, module.walk("scf.for")))
        for function in module.functions:
            erase_scheduling(function)
        _check_ops_are_known(module)
        for function in module.functions:
            fix_element_order(function)
            orient_scales(function)
            erase_layouts(function)
            lift_warp_group_dots(function)
            simplify_accesses(function, target_of(module))
            buffers_to_values(function)
            lift_slices(function)
            lift_upcasts(function)
        _tidy(module, context)
        for function in module.functions:
            erase_waits(function)
        _check_is_ttir(module)
        for loops in _innermost_first(module):
            origins = cache(lambda op: PointerOrigins(Function(op)))
            movable = {loop for loop in loops if loads_may_move(loop, loop in pipelined, origins)}
            for loop in loops:
                if loop not in movable and _keep_from_pipeliner(loop, origins):
                    why = "this loop may write what it reads, so its loads stay where they are"
                    context.remarks.append(self.remark(loop, "note", why, reason="not-pipelined"))
            _undo_pipelining([loop for loop in loops if loop in movable], module, context)
        erase_target(module)


def _innermost_first(module: Module) -> Iterator[list[Operation]]:
    """The loops of each depth together, so that one cleaning of the module serves them all."""
    by_depth: dict[int, list[Operation]] = defaultdict(list)
    for loop in reversed(module.walk("scf.for")):
        by_depth[sum(outer.name == "scf.for" for outer in loop.ancestors())].append(loop)
    for depth in sorted(by_depth, reverse=True):
        yield [loop for loop in by_depth[depth] if loop.module]


def _undo_pipelining(loops: list[Operation], module: Module, context: PassContext) -> None:
    def changed_by(rewrite: Callable[[Operation], bool], among: list[Operation]) -> list[Operation]:
        changed = [loop for loop in among if loop.block and rewrite(loop)]
        if changed:
            _tidy(module, context)
        return changed

    moved = pending = changed_by(load_where_used, loops)
    while pending:
        pending = changed_by(load_where_used, pending)
    changed_by(absorb_epilogue, moved)
    changed_by(step_addresses_first, moved)


def _keep_from_pipeliner(loop: Operation, origins: Origins) -> bool:
    """Says whether the loop, which writes, needed it."""
    is_innermost = len(loop.walk("scf.for")) == 1
    request = "tt.num_stages" if is_innermost else "tt.flatten"
    asks = request in loop.attributes
    if not loop.walk("tt.load") or (asks and loads_may_move(loop, True, origins)):
        return False
    if is_innermost:
        loop.set_attribute(request, 1)
    else:
        loop.remove_attribute(request)
    return is_innermost or asks


def _has_layouts(module: Module) -> bool:
    return any(
        "ttg.target" in op.attributes or any(v.type.encoding for v in (*op.operands, *op.results))
        for op in module.walk()
    )


def _carries_shared_memory(loop: Operation) -> bool:
    return any(isinstance(result.type, MemDescType) for result in loop.results)


def _tidy(module: Module, context: PassContext) -> None:
    CSE().run(module, context)
    DCE().run(module, context)


def _check_ops_are_known(module: Module) -> None:
    for op in module.walk():
        if dialects.lookup(op.name) is None:
            raise cannot_lift(op, "the op is unknown, so its layouts cannot be erased")
        check_is_elementwise(op)


def _check_is_ttir(module: Module) -> None:
    for op in module.walk():
        if op.name.partition(".")[0] not in _TTIR_DIALECTS and op.name not in BARRIERS:
            raise cannot_lift(op, "it belongs to one kind of GPU, and TTIR has nothing like it")
        if kept := next((v.type for v in op.defined_values if names_a_layout(v.type)), None):
            raise cannot_lift(op, f"the layout in {kept} cannot be erased")
