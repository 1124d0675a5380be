"""Says things in the terms of the kernel's Python."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import PurePath

from tritonir.diagnostics.findings import SourcePosition
from tritonir.dialects import MemoryAccess, view_of
from tritonir.ir import Operation, Value
from tritonir.rewrite import constant_value
from tritonir.semantics.integers import integer_op

_LIBRARY_FILES = ("standard.py", "random.py", "triton_helpers.py")
_LIBRARY_FOLDERS = ("/triton/language/", "/triton/experimental/", "/_inductor/runtime/")
_MOST_DEPTH = 2


def user_position(op: Operation) -> SourcePosition | None:
    """The innermost place that is not in Triton's own library."""
    located = (each.loc.positions for each in (op, *op.ancestors()) if each.loc)
    positions = next(filter(None, located), [])
    return next((each for each in positions if not _is_library(each.file)), None) or next(
        reversed(positions), None
    )


def user_calls(op: Operation) -> list[SourcePosition]:
    """Where the function of `user_position` was called from, and so on outwards."""
    positions, own = op.loc.positions if op.loc else [], user_position(op)
    callers = positions[positions.index(own) + 1 :] if own in positions else []
    return [each for each in dict.fromkeys(callers) if not _is_library(each.file)]


def _is_library(file: str) -> bool:
    path = PurePath(file).as_posix()
    return path in _LIBRARY_FILES or any(folder in path for folder in _LIBRARY_FOLDERS)


def line_of(op: Operation) -> str:
    position = user_position(op)
    return f"line {position.line}" if position else f"line {op.line} of the IR"


def kind_of(access: MemoryAccess) -> str:
    return "atomic" if access.is_atomic else "store" if access.writes else "load"


def spelt(value: Value, user: Operation, depth: int = 0) -> str:
    """A variable's name if the value comes from another statement, else a short expression."""
    while value.op and (view_of(value.op) or value.op.name == "arith.extsi"):
        value = value.op.operands[0]
    op, name = value.op, value.loc and value.loc.name
    if (number := constant_value(value)) is not None:
        return str(number)
    if op is None:
        # The IR numbers the names of a loop's values, to tell them from what they start as.
        is_parameter = value.block and value.block.parent and value.block.parent.name == "tt.func"
        return (
            name
            or (value.name if is_parameter else re.sub(r"_\d+$", "", value.name or ""))
            or "(...)"
        )
    if name and line_of(op) != line_of(user):
        return name
    if op.name in ("tt.get_program_id", "tt.get_num_programs"):
        return f"tl.{op.name.removeprefix('tt.get_')}({'xyz'.index(op.attr('axis'))})"
    if op.name == "tt.make_range":
        return f"tl.arange({op.attr('start')}, {op.attr('end')})"
    if (symbol := symbol_of(op)) and depth < _MOST_DEPTH:
        left, right = (spelt(operand, user, depth + 1) for operand in op.operands)
        return f"({left} {symbol} {right})"
    return "tl.load(...)" if "load" in op.name else "(...)"


def symbol_of(op: Operation) -> str:
    row = integer_op(op.name)
    return "<<" if op.name == "arith.shli" else (row.symbol if row else "").replace("/", "//")


def listed(names: Iterable[str]) -> str:
    *others, last = [f"`{name}`" for name in names]
    return f"{', '.join(others)} and {last}" if others else last


def power(number: int) -> str:
    return f"2^{number.bit_length() - 1}" if number & number - 1 == 0 else f"{number:,}"


def in_bytes(count: int) -> str:
    step = min(max(count.bit_length() - 1, 0) // 10, 5)
    return f"{count / 1024**step:.4g} {('bytes', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB')[step]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")
