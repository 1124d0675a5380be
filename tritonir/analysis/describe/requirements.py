"""What a kernel takes for granted about its launch, in words."""

from __future__ import annotations

from collections.abc import Iterator

from tritonir.analysis.flow.origins import is_address
from tritonir.ir import Function, Value
from tritonir.launches.argument_names import ArgumentNames
from tritonir.launches.conditions import launch_condition
from tritonir.rewrite import constant_value
from tritonir.semantics.integers import integer_op

_COMPARISONS = {"eq": "==", "ne": "!=", "slt": "<", "sle": "<=", "sgt": ">", "sge": ">="}
_GRID_QUERIES = {"tt.get_program_id": "program_id", "tt.get_num_programs": "num_programs"}
_MAX_DEPTH = 6


def launch_requirements(function: Function) -> list[str]:
    found = [*_marks(function), *_assumptions(function)]
    if guard := launch_condition(function):
        found.append(f"{guard}, for its buffer ops")
    if function.walk("ttg.global_scratch_alloc"):
        found.append("global scratch memory is passed, from triton.set_allocator")
    return list(dict.fromkeys(found))


def _marks(function: Function) -> Iterator[str]:
    groups: dict[str, list[str]] = {}
    for argument in function.arguments:
        marks, name = (
            function.argument_attributes(argument.index),
            function.argument_name(argument.index),
        )
        if (divisor := marks.get("tt.divisibility", 1)) != 1:
            is_pointer = is_address(argument.type)
            rule = f"aligned to {divisor} bytes" if is_pointer else f"a multiple of {divisor}"
            groups.setdefault(rule, []).append(name)
        if marks.get("tt.pointer_range") == 32:
            groups.setdefault("in an allocation under 2 GiB", []).append(name)
    return (f"{rule}: {', '.join(names)}" for rule, names in groups.items())


def _assumptions(function: Function) -> Iterator[str]:
    for op in function.walk("llvm.intr.assume"):
        if constant_value(op.operands[0]):
            continue
        text = _expression(function, op.operands[0], _MAX_DEPTH)
        place = (op.loc and op.loc.position) or f"line {op.line}"
        if text and op.block is function.body.entry:
            yield text[1:-1] if text.startswith("(") else text
        else:
            yield f"the assumption at {place}"


def _expression(function: Function, value: Value, depth: int) -> str | None:
    """`value` in terms of the arguments and the grid, if it is that simple."""
    op = value.op
    if op is None:
        is_argument = value in function.arguments
        return ArgumentNames(function).in_condition(value.index) if is_argument else None
    if (number := constant_value(value)) is not None:
        return str(number)
    if op.name in _GRID_QUERIES:
        return f"{_GRID_QUERIES[op.name]}({'xyz'.index(op.attr('axis'))})"
    if op.name == "arith.extsi":
        return _expression(function, op.operands[0], depth)
    row = integer_op(op.name)
    symbol = (
        row.symbol if row else op.name == "arith.cmpi" and _COMPARISONS.get(op.attr("predicate"))
    )
    if not symbol or depth == 0:
        return None
    left, right = (_expression(function, operand, depth - 1) for operand in op.operands)
    return left and right and f"({left} {symbol} {right})"
