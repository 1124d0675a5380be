"""One row for each integer op: what it computes, and what it does to ranges."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tritonir.semantics.ranges import Range, signed_limits

Rule = Callable[..., Range]


class IntegerOp(NamedTuple):
    """What one op computes.

    exact       its result on Python's unbounded integers, before wrapping
    on_ranges   a range for its result, given those of its operands
    unsigned    whether `exact` takes the operands read as unsigned
    symbol      how C writes it
    keeps_sign  if this many leading operands are not negative, only overflow makes the result so
    """

    exact: Callable[..., int]
    on_ranges: Rule
    unsigned: bool = False
    symbol: str = ""
    keeps_sign: int = 0


BINARY_OPS: dict[str, IntegerOp] = {}
"""Their `on_ranges` takes both operands."""
CAST_OPS: dict[str, IntegerOp] = {}
"""Their `on_ranges` takes the operand and the result's width."""
DIVISIONS = ("arith.divsi", "arith.divui", "arith.remsi", "arith.remui")
SHIFTS = ("arith.shli", "arith.shrsi", "arith.shrui")
_ORDERS = {"eq": operator.eq, "ne": operator.ne, "lt": operator.lt, "le": operator.le}
_ORDERS |= {"gt": operator.gt, "ge": operator.ge}


def integer_op(name: str) -> IntegerOp | None:
    return BINARY_OPS.get(name) or CAST_OPS.get(name)


def compute(name: str, operands: Sequence[int], bits: int, result_bits: int) -> int | None:
    """The result, as signed, for `bits`-wide operands. None if there is no row, or no result."""
    if (row := integer_op(name)) is None:
        return None
    numbers = [_read(number, bits, row.unsigned) for number in operands]
    if name in DIVISIONS and (numbers[1] == 0 or numbers == [signed_limits(bits)[0], -1]):
        return None
    if name in SHIFTS and not 0 <= numbers[1] < bits:
        return None
    return _read(row.exact(*numbers), result_bits, unsigned=False)


def compare(predicate: str, left: Range, right: Range) -> bool | None:
    """What `arith.cmpi` gives for any operands in these ranges, if that is always the same."""
    ends = operator.attrgetter(*(("umin", "umax") if predicate[0] == "u" else ("smin", "smax")))
    (a, b), (c, d), holds = ends(left), ends(right), _ORDERS[predicate[-2:]]
    if predicate in ("eq", "ne") and not a == b == c == d:
        return predicate == "ne" if b < c or d < a else None
    return bool(holds(a, d)) if holds(a, d) == holds(b, c) else None


def result_range(name: str, operands: Sequence[Range], bits: int) -> Range:
    """An op with no row gets its type's whole range."""
    if name in BINARY_OPS:
        return BINARY_OPS[name].on_ranges(*operands)
    if name in CAST_OPS:
        return CAST_OPS[name].on_ranges(operands[0], bits)
    return Range.full(bits)


def _read(number: int, bits: int, unsigned: bool) -> int:
    offset = 0 if unsigned else 1 << bits - 1
    return (number + offset) % (1 << bits) - offset


def _op(
    table: dict[str, IntegerOp], name: str, exact: Callable[..., int], **columns: Any
) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        table[f"arith.{name}"] = IntegerOp(exact, rule, **columns)
        return rule

    return register


def _truncated_quotient(numerator: int, divisor: int) -> int:
    quotient = abs(numerator) // abs(divisor)
    return quotient if (numerator < 0) == (divisor < 0) else -quotient


def _truncated_remainder(numerator: int, divisor: int) -> int:
    return numerator - divisor * _truncated_quotient(numerator, divisor)


@_op(BINARY_OPS, "addi", operator.add, symbol="+", keeps_sign=2)
def _add(a: Range, b: Range) -> Range:
    return Range.wrapping(a.bits, a.smin + b.smin, a.smax + b.smax, min(a.zeros, b.zeros))


@_op(BINARY_OPS, "subi", operator.sub, symbol="-")
def _subtract(a: Range, b: Range) -> Range:
    return Range.wrapping(a.bits, a.smin - b.smax, a.smax - b.smin, min(a.zeros, b.zeros))


@_op(BINARY_OPS, "muli", operator.mul, symbol="*", keeps_sign=2)
def _multiply(a: Range, b: Range) -> Range:
    corners = (a.smin * b.smin, a.smin * b.smax, a.smax * b.smin, a.smax * b.smax)
    return Range.wrapping(a.bits, min(corners), max(corners), min(a.bits, a.zeros + b.zeros))


@_op(BINARY_OPS, "divsi", _truncated_quotient, symbol="/", keeps_sign=2)
def _divide(a: Range, b: Range) -> Range:
    # Division by zero is undefined, so the divisors nearest to it are 1 and -1.
    divisors = [d for d in (b.smin, b.smax, -1, 1) if d and b.smin <= d <= b.smax]
    quotients = [_truncated_quotient(n, d) for n in (a.smin, a.smax) for d in divisors]
    if not quotients:
        return Range.full(a.bits)
    divisor_zeros = b.zeros if b.value is not None else a.zeros
    is_exact = b.value == 1 << divisor_zeros and a.zeros > divisor_zeros
    zeros = a.zeros - divisor_zeros if is_exact else 0
    return Range.wrapping(a.bits, min(quotients), max(quotients), zeros)


@_op(BINARY_OPS, "remsi", _truncated_remainder, symbol="%", keeps_sign=1)
def _remainder(a: Range, b: Range) -> Range:
    largest = max(-b.smin, b.smax, 1) - 1
    low, high = max(min(a.smin, 0), -largest), min(max(a.smax, 0), largest)
    return Range.wrapping(a.bits, low, high, min(a.zeros, b.zeros))


@_op(BINARY_OPS, "divui", operator.floordiv, unsigned=True)
def _divide_unsigned(a: Range, b: Range) -> Range:
    return Range.wrapping(a.bits, a.umin // max(b.umax, 1), a.umax // max(b.umin, 1))


@_op(BINARY_OPS, "remui", operator.mod, unsigned=True)
def _remainder_unsigned(a: Range, b: Range) -> Range:
    return Range.wrapping(a.bits, 0, min(a.umax, max(b.umax, 1) - 1), min(a.zeros, b.zeros))


@_op(BINARY_OPS, "minsi", min, keeps_sign=2)
def _minimum(a: Range, b: Range) -> Range:
    return Range.wrapping(a.bits, min(a.smin, b.smin), min(a.smax, b.smax), min(a.zeros, b.zeros))


@_op(BINARY_OPS, "maxsi", max, keeps_sign=2)
def _maximum(a: Range, b: Range) -> Range:
    return Range.wrapping(a.bits, max(a.smin, b.smin), max(a.smax, b.smax), min(a.zeros, b.zeros))


@_op(BINARY_OPS, "minui", min, unsigned=True)
def _minimum_unsigned(a: Range, b: Range) -> Range:
    return Range.wrapping(a.bits, min(a.umin, b.umin), min(a.umax, b.umax), min(a.zeros, b.zeros))


@_op(BINARY_OPS, "maxui", max, unsigned=True)
def _maximum_unsigned(a: Range, b: Range) -> Range:
    return Range.wrapping(a.bits, max(a.umin, b.umin), max(a.umax, b.umax), min(a.zeros, b.zeros))


@_op(BINARY_OPS, "andi", operator.and_, symbol="&")
def _and(a: Range, b: Range) -> Range:
    return Range.wrapping(a.bits, 0, min(a.umax, b.umax), max(a.zeros, b.zeros))


@_op(BINARY_OPS, "ori", operator.or_, symbol="|")
@_op(BINARY_OPS, "xori", operator.xor)
def _or(a: Range, b: Range) -> Range:
    if has_disjoint_bits(a, b):
        return _add(a, b)
    ones = (1 << max(a.umax, b.umax).bit_length()) - 1
    return Range.wrapping(a.bits, 0, ones, min(a.zeros, b.zeros))


def has_disjoint_bits(a: Range, b: Range) -> bool:
    """Whether no bit is set in both, so that `a | b` is `a + b`."""
    return b.umax >> a.zeros == 0 or a.umax >> b.zeros == 0


def _is_defined_shift(amount: Range) -> bool:
    return amount.umax < amount.bits


@_op(BINARY_OPS, "shli", operator.lshift, keeps_sign=1)
def _shift_left(a: Range, b: Range) -> Range:
    if not _is_defined_shift(b):
        return Range.full(a.bits)
    corners = [n << shift for n in (a.smin, a.smax) for shift in (b.umin, b.umax)]
    return Range.wrapping(a.bits, min(corners), max(corners), min(a.bits, a.zeros + b.umin))


@_op(BINARY_OPS, "shrsi", operator.rshift)
def _shift_right(a: Range, b: Range) -> Range:
    if not _is_defined_shift(b):
        return Range.full(a.bits)
    corners = [n >> shift for n in (a.smin, a.smax) for shift in (b.umin, b.umax)]
    return Range.wrapping(a.bits, min(corners), max(corners), max(0, a.zeros - b.umax))


@_op(BINARY_OPS, "shrui", operator.rshift, unsigned=True)
def _shift_right_unsigned(a: Range, b: Range) -> Range:
    if not _is_defined_shift(b):
        return Range.full(a.bits)
    return Range.wrapping(a.bits, a.umin >> b.umax, a.umax >> b.umin, max(0, a.zeros - b.umax))


@_op(CAST_OPS, "extsi", int, keeps_sign=1)
@_op(CAST_OPS, "trunci", int, keeps_sign=1)
def _resize(a: Range, bits: int) -> Range:
    return Range.wrapping(bits, a.smin, a.smax, min(a.zeros, bits))


@_op(CAST_OPS, "extui", int, unsigned=True)
def _extend_unsigned(a: Range, bits: int) -> Range:
    return Range.wrapping(bits, a.umin, a.umax, a.zeros)
