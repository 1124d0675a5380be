"""Makes a condition binding: recorded for the launcher, or tested by the kernel itself."""

from __future__ import annotations

from collections.abc import Sequence

from tritonir.analysis.addresses.accesses import pointer_access
from tritonir.ir import Block, Function, Region, UnitAttr, Value
from tritonir.launches.conditions import Condition, launch_condition
from tritonir.launches.polynomials import Polynomial
from tritonir.rewrite import Builder, clone_region
from tritonir.rewrite.dead_code import erase_unneeded
from tritonir.transforms.guards.kernel_checks import KernelChecks

FALLBACK_MARK = "tritonir.fallback"
VARIANT_MARK = "tritonir.variant"


class Guard:
    """The condition that passes ask of one kernel's launches. Make it before they edit the kernel.

    `checker` is `launch` or `kernel`.
    """

    def __init__(self, function: Function, checker: str) -> None:
        self.clauses: list[Polynomial] = []
        self._function = function
        self._fallback = _copy_body(function) if checker == "kernel" else None

    def bind(self) -> None:
        """Call it after the last edit that relies on the clauses."""
        if self.clauses and self._fallback:
            _branch_on_entry(self._function, self.clauses, self._fallback)
        elif self.clauses:
            _record_for_launcher(self._function, self.clauses)


def _record_for_launcher(function: Function, clauses: Sequence[Polynomial]) -> None:
    module = function.op.module
    assert module is not None
    earlier = launch_condition(function)
    Condition({*clauses, *(earlier.clauses if earlier else ())}, function).record()
    module.header.append(
        f"@{function.name} is correct only for launches with {Condition(clauses, function)}."
        " tritonir-run and tritonir's JIT hook check that; any other launcher must too."
    )


def _copy_body(function: Function) -> Region:
    """The body as it is now, on arguments of its own, with its accesses marked to be left."""
    copy = clone_region(function.body, {})
    for op in (op for block in copy.blocks for top in block for op in top.walk()):
        if pointer_access(op):
            op.set_attribute(FALLBACK_MARK, UnitAttr())
    return copy


def _branch_on_entry(function: Function, clauses: Sequence[Polynomial], fallback: Region) -> None:
    """Run the present body where the clauses hold, and `fallback` elsewhere."""
    entry, slow = function.body.entry, fallback.entry
    for copy, argument in reversed(list(zip(slow.arguments, entry.arguments, strict=True))):
        copy.replace_uses_with(argument)
        slow.remove_argument(copy.index)
    slow.name = slow.source = None
    fast = Block()
    for op in entry:
        fast.insert(op)
    build = Builder.at_end(entry)
    tests = KernelChecks(function, build)
    holds = [tests.holds(clause) for clause in Condition(clauses, function).clauses]
    test = tests.all_of([*holds, *tests.in_range])
    built = [result for op in entry for result in op.results]
    if len(fallback.blocks) == 1:
        _branch_by_regions(build, test, fast, slow)
    else:
        function.body.add_block(fast)
        function.body.blocks.insert(1, function.body.blocks.pop())
        for block in fallback.blocks:
            function.body.add_block(block)
        build.op("cf.cond_br", {"condition": test}, successors=(fast, slow))
    erase_unneeded(built)


def _branch_by_regions(build: Builder, test: Value, fast: Block, slow: Block) -> None:
    result_types = [value.type for value in fast.terminator.operands]
    for block in (fast, slow):
        leave = block.terminator
        Builder.before(leave).op("scf.yield", {"results": leave.operands})
        leave.erase()
    branch = build.op(
        "scf.if", {"condition": test}, result_types, regions=(Region([fast]), Region([slow]))
    )
    build.op("tt.return", {"srcs": branch.results})
