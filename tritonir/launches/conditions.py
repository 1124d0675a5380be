"""Conditions on a launch's scalar arguments and grid, and how a function records one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from tritonir.ir import DictAttr, Function, IntAttr, StringAttr, bit_width
from tritonir.launches.argument_names import ArgumentNames
from tritonir.launches.condition_syntax import parse_clauses
from tritonir.launches.polynomials import (
    POINTER_KINDS,
    Limits,
    Polynomial,
    Symbol,
    is_multiple,
    reduced,
    signs_needed,
)
from tritonir.launches.storage import STORAGE_FIGURES, UNKNOWN_BYTES
from tritonir.semantics.ranges import Range

GUARD_ATTRIBUTE = "tritonir.guard"
# The second can speak of pointers. It is written only then, so that older readers serve the rest.
_FORMAT_VERSIONS = (1, 2)
_MOST_CLAUSES = 48


class Condition:
    """A test of a launch. Each clause is a polynomial that must be at least zero.

    So `0 <= n <= 99` has the clauses `n` and `99 - n`. The arithmetic is exact: nothing wraps.
    """

    def __init__(self, clauses: Iterable[Polynomial], function: Function) -> None:
        self.clauses = tuple(sorted(clauses, key=lambda clause: (clause.size, clause.text())))
        self._function = function

    @cached_property
    def names(self) -> ArgumentNames:
        return ArgumentNames(self._function)

    def name_of(self, symbol: Symbol) -> str:
        if symbol.kind == "argument":
            return self.names.in_condition(symbol.number)
        if symbol.kind in POINTER_KINDS:
            pointers = ArgumentNames(self._function, pointers=True)
            return f"{symbol.kind}({pointers.in_condition(symbol.number)})"
        is_taken = f"grid[{symbol.number}]" in self.names
        return f"program_id({symbol.number})" if is_taken else symbol

    @property
    def inputs(self) -> list[Symbol]:
        return list(dict.fromkeys(symbol for clause in self.clauses for symbol in clause.inputs()))

    def failures(self, arguments: Sequence[Any], grid: Sequence[int]) -> list[str]:
        """The clauses that a launch breaks, each with its values. One entry per argument."""
        sizes = [*grid, 1, 1, 1]

        def value_of(symbol: Symbol) -> int:
            if symbol.kind == "address":
                return address_of(arguments[symbol.number])
            if symbol.kind in STORAGE_FIGURES:
                return STORAGE_FIGURES[symbol.kind](arguments[symbol.number])
            if symbol.kind != "argument":
                return sizes[symbol.number] - 1
            return Range.constant(self._bits(symbol), int(arguments[symbol.number])).smin

        def shown(symbol: Symbol) -> int | str:
            is_unknown = symbol.kind in STORAGE_FIGURES and value_of(symbol) == UNKNOWN_BYTES
            return "unknown (give the tensor itself)" if is_unknown else value_of(symbol)

        found = []
        for clause in self.clauses:
            if clause.evaluate(value_of) < 0:
                inputs = dict.fromkeys(clause.inputs())
                values = ", ".join(f"{self.name_of(s)} = {shown(s)}" for s in inputs)
                found.append(f"{_comparison(clause, self.name_of)} is false with {values}")
        return found

    def python_source(self, arguments: Sequence[str], grid: Sequence[str]) -> str:
        """An expression over the given ones, a pointer's being its address. It has no IR text.

        Its place in its storage goes by a name made from that one, such as `bytes_before_a0`.
        """

        def name_of(symbol: Symbol) -> str:
            if symbol.kind in ("argument", "address"):
                return arguments[symbol.number]
            if symbol.kind in STORAGE_FIGURES:
                return f"{symbol.kind}_{arguments[symbol.number]}"
            return f"({grid[symbol.number]} - 1)"

        # The kernel reads an unsigned argument with its top bit set as negative.
        signed = (
            f"{name_of(s)} < {1 << self._bits(s) - 1}" for s in self.inputs if s.kind == "argument"
        )
        return " and ".join([self._text(name_of), *signed])

    def _bits(self, argument: Symbol) -> int:
        return bit_width(self._function.arguments[argument.number].type) or 64

    def _text(self, name_of: Callable[[Symbol], str]) -> str:
        signs = {clause for clause in self.clauses if clause.as_symbol}
        parts = []
        for clause in [clause for clause in self.clauses if clause not in signs]:
            limited = -clause + clause.constant_term
            if -clause in self.clauses and (limited.as_symbol or (-limited).as_symbol):
                if limited.as_symbol:
                    parts.append(f"{limited.text(name_of)} == {clause.constant_term}")
                    signs.discard(-clause)
                continue
            parts.append("0 <= " * (limited in signs) + _comparison(clause, name_of))
            signs.discard(limited)
        alone = [_comparison(clause, name_of) for clause in self.clauses if clause in signs]
        return " and ".join(alone + parts) or "0 >= 0"

    def record(self) -> None:
        """Store it on its function, naming arguments by position."""
        version = _FORMAT_VERSIONS[any(symbol.kind in POINTER_KINDS for symbol in self.inputs)]
        fields = {"condition": StringAttr(self._text(str)), "version": IntAttr(version)}
        self._function.op.set_attribute(GUARD_ATTRIBUTE, DictAttr(fields))

    def __str__(self) -> str:
        return self._text(self.name_of)


def address_of(pointer: Any) -> int:
    """Of a tensor or a number. A launch's `Pointer` is in a buffer that is aligned to 256 bytes."""
    if hasattr(pointer, "data_ptr"):
        return int(pointer.data_ptr())
    return int(getattr(pointer, "offset", pointer) or 0)


def _comparison(clause: Polynomial, name_of: Callable[[Symbol], str]) -> str:
    for symbol in (product[0] for product in clause.terms if product and product[0].kind == "//"):
        number, divisor = symbol.operands
        if divisor.constant and clause == is_multiple(number, divisor.constant):
            return f"{number.factor_text(name_of)} % {divisor} == 0"
    constant = clause.constant_term
    variable = clause - constant
    if (symbol_ := (-clause).as_symbol) and symbol_.kind in POINTER_KINDS:
        return f"{name_of(symbol_)} == 0"
    if sum(variable.terms.values()) < 0 or (
        constant > 0 and min(variable.terms.values(), default=0) < 0
    ):
        return f"{(-variable).text(name_of)} <= {constant}"
    return f"{variable.text(name_of)} >= {-constant}"


def launch_condition(function: Function) -> Condition | None:
    """What `guard=launch` recorded on a function: without it, the function must not run."""
    stored = function.op.attr(GUARD_ATTRIBUTE)
    if stored is None:
        return None
    if not isinstance(stored, dict) or not isinstance(stored.get("condition"), str):
        raise function.op.error(f"'{GUARD_ATTRIBUTE}' must hold a `condition` string")
    if stored.get("version") not in _FORMAT_VERSIONS:
        raise function.op.error(
            f"'{GUARD_ATTRIBUTE}' has format version {stored.get('version')}",
            f"this tritonir reads versions up to {_FORMAT_VERSIONS[-1]}",
        )
    try:
        return Condition(parse_clauses(stored["condition"], function, by_position=True), function)
    except ValueError as error:
        raise function.op.error(f"cannot read '{GUARD_ATTRIBUTE}': {error}") from None


def unproved(
    clauses: Iterable[Polynomial], limits: Limits, given: Iterable[Polynomial] = ()
) -> list[Polynomial]:
    """Clauses that, with what is known, imply all of these. Each is needed, as far as is seen."""
    known = list(given)
    open_ = _pruned({clause for clause in clauses if clause.interval(limits)[0] < 0}, known, limits)
    return _pruned(set(map(reduced, open_)), list(map(reduced, known)), limits)


def _pruned(clauses: set[Polynomial], known: list[Polynomial], limits: Limits) -> list[Polynomial]:
    def implies(stronger: Polynomial, weaker: Polynomial, signs: set[Polynomial]) -> bool:
        if stronger.constant_term > weaker.constant_term:
            return False
        needed = signs_needed(weaker - stronger)
        return needed is not None and all(s in signs or s.interval(limits)[0] >= 0 for s in needed)

    vouched, every = set(known), {*clauses, *known}
    signs: list[Polynomial] = []
    kept: list[Polynomial] = []
    for clause in sorted(clauses, key=str):
        # Other clauses go on the strength of the signs, so a sign goes only for what is known.
        if clause.as_symbol:
            signs += [] if any(implies(other, clause, vouched) for other in known) else [clause]
        elif not any(implies(other, clause, every) for other in (Polynomial.of(0), *known, *kept)):
            kept = [other for other in kept if not implies(clause, other, every)] + [clause]
        if len(kept) > _MOST_CLAUSES:
            # An argument of unknown sign keeps clauses apart that are otherwise one. Ask for it.
            more = {
                Polynomial.of(s) for other in kept for s in other.inputs() if s.kind == "argument"
            }
            if not more <= every:
                return _pruned(clauses | more, known, limits)
    return signs + kept
