"""MLIR's `scf`: loops and branches with regions."""

from __future__ import annotations

from tritonir.dialects.checks import (
    gives_parent_results,
    mismatch,
    parent_result_types,
    single_blocks,
    takes,
    types_of,
)
from tritonir.dialects.table import Effect, OpSpec
from tritonir.ir import IntAttr, Operation, i1

_PARENTS = ("scf.for", "scf.if", "scf.while", "scf.execute_region")


def _check_for(op: Operation) -> str | None:
    carried = types_of(op.results)
    return (
        mismatch("initial values", types_of(op.operands[3:]), carried)
        or takes(op, 0, [op.operands[0].type, *carried])
        or single_blocks(op, "scf.yield")
    )


def _may_stand_still(loop: Operation) -> bool:
    """Triton does not check that a step is positive, and a loop with a step of 0 never ends."""
    lower, upper, step = loop.operands[:3]
    source = step.op
    while source and source.name in ("arith.extsi", "arith.extui", "arith.bitcast"):
        source = source.operands[0].op
    if lower is upper or (source and source.name == "tt.get_num_programs"):
        return False
    size = source.attributes.get("value") if source and source.name == "arith.constant" else None
    return not (isinstance(size, IntAttr) and size.value > 0 and size.type is not i1)


def _check_if(op: Operation) -> str | None:
    if op.regions[1].blocks:
        return takes(op, 0, []) or takes(op, 1, []) or single_blocks(op, "scf.yield")
    if op.results:
        return "needs an else block, since it has results"
    return takes(op, 0, []) or single_blocks(op, "scf.yield")


def _check_while(op: Operation) -> str | None:
    if problem := takes(op, 0, types_of(op.operands)) or takes(op, 1, types_of(op.results)):
        return problem
    ends = [block.last and block.last.name for region in op.regions for block in region.blocks]
    if ends != ["scf.condition", "scf.yield"]:
        return "needs one block that ends in 'scf.condition' and one that ends in 'scf.yield'"
    return None


def _check_yield(op: Operation) -> str | None:
    parent = op.parent
    if parent and parent.name not in _PARENTS:
        return None
    if parent and parent.name == "scf.while":
        return mismatch("operands", types_of(op.operands), types_of(parent.operands))
    return gives_parent_results(op)


def _check_condition(op: Operation) -> str | None:
    return mismatch("operands", types_of(op.operands[1:]), parent_result_types(op))


OPS = [
    OpSpec(
        "scf.for",
        "lowerBound:integer upperBound=lowerBound step=lowerBound initArgs* -> results*",
        "flag($unsignedCmp, unsigned) for_loop() attrs",
        Effect.NONE,
        attributes="unsignedCmp:unit@3.5-",
        check=_check_for,
        regions=1,
        may_not_end=_may_stand_still,
        flows=("initArgs 0 -> 0 results",),
    ),
    OpSpec(
        "scf.if",
        "condition=i1 -> results*",
        "$condition arrow_types($results) branches() attrs",
        Effect.NONE,
        check=_check_if,
        regions=2,
        flows=("0 1 -> results",),
    ),
    OpSpec(
        "scf.while",
        "inits* -> results*",
        "while_loop() keyword_attrs()",
        Effect.NONE,
        check=_check_while,
        regions=2,
        may_not_end=lambda loop: True,
        flows=("inits 1 -> 0", "0 -> 1 results"),
    ),
    OpSpec(
        "scf.execute_region",
        "-> results*",
        "arrow_types($results) flag($no_inline, no_inline) region() attrs",
        Effect.NONE,
        attributes="no_inline:unit@3.5-",
        check=lambda op: takes(op, 0, []),
        regions=1,
        flows=("0 -> results",),
    ),
    OpSpec(
        "scf.yield",
        "results*",
        "attrs{ $results : type($results)}",
        Effect.NONE,
        check=_check_yield,
        terminator=True,
        parents=_PARENTS,
    ),
    OpSpec(
        "scf.condition",
        "condition=i1 args*",
        "($condition) attrs{ $args : type($args)}",
        Effect.NONE,
        check=_check_condition,
        terminator=True,
        parents=("scf.while",),
    ),
]
