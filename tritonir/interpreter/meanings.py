"""How the files in ops/ tell the machine what each op means."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from tritonir.interpreter.machine import CONTROLS, MEANINGS, Compute, Control, Meaning
from tritonir.ir import Operation

_Entry = TypeVar("_Entry")


def meaning(*names: str) -> Callable[[Meaning], Meaning]:
    """Register a function that reads an op once and returns what to do each time it runs."""
    return _registration(MEANINGS, names)


def control(*names: str) -> Callable[[Control], Control]:
    """Likewise, for an op that moves values between blocks and sets its own results."""
    return _registration(CONTROLS, names)


def _registration(table: dict[str, _Entry], names: tuple[str, ...]) -> Callable[[_Entry], _Entry]:
    def register(entry: _Entry) -> _Entry:
        table.update(dict.fromkeys(names, entry))
        return entry

    return register


def always(compute: Compute) -> Meaning:
    """The meaning of an op whose types and attributes do not matter."""
    return lambda op, machine: compute


def by_name(op: Operation, compute: Compute) -> Compute:
    """Pass the operands under their group names, for an op where some are optional."""
    names = op.operand_names
    return lambda *operands: compute(**dict(zip(names, operands, strict=True)))
