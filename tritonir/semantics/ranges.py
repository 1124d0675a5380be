"""Ranges of fixed-width integers, and what each op does to them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple


def signed_limits(bits: int) -> tuple[int, int]:
    half = 1 << (bits - 1)
    return -half, half - 1


def trailing_zeros(value: int, bits: int) -> int:
    return min(bits, (value & -value).bit_length() - 1) if value else bits


class Range(NamedTuple):
    """Every value, read as signed, is in [smin, smax] and has `zeros` low zero bits."""

    bits: int
    smin: int
    smax: int
    zeros: int = 0

    @staticmethod
    def full(bits: int, zeros: int = 0) -> Range:
        half = 1 << (bits - 1)
        if zeros >= bits:
            return Range(bits, 0, 0, bits)
        return Range(bits, -half, half - (1 << zeros), zeros)

    @staticmethod
    def wrapping(bits: int, low: int, high: int, zeros: int = 0) -> Range:
        """What a `bits`-wide integer holds, given that the exact result is in [low, high]."""
        half = 1 << (bits - 1)
        if zeros:
            low, high = -(-low >> zeros << zeros), high >> zeros << zeros
        if low < -half or high >= half:
            turns = (low + half) >> bits
            if turns != (high + half) >> bits:
                return Range.full(bits, zeros)
            low, high = low - (turns << bits), high - (turns << bits)
        if low > high or zeros >= bits:
            return Range.full(bits, zeros)
        return Range(bits, low, high, trailing_zeros(low, bits) if low == high else zeros)

    @staticmethod
    def constant(bits: int, value: int) -> Range:
        return Range.wrapping(bits, value, value)

    @property
    def value(self) -> int | None:
        """The only value, if there is just one."""
        return self.smin if self.smin == self.smax else None

    @property
    def umin(self) -> int:
        return 0 if self.smin < 0 <= self.smax else self.smin % (1 << self.bits)

    @property
    def umax(self) -> int:
        return (-1 if self.smin < 0 <= self.smax else self.smax) % (1 << self.bits)

    def join(self, other: Range) -> Range:
        low, high = min(self.smin, other.smin), max(self.smax, other.smax)
        return Range(self.bits, low, high, min(self.zeros, other.zeros))

    def clipped(self, low: int, high: int) -> Range:
        """The part within [low, high]. With none, the code never runs and any answer serves."""
        low, high = max(low, self.smin), min(high, self.smax)
        if low > high or (low == self.smin and high == self.smax):
            return self
        clipped = Range.wrapping(self.bits, low, high, self.zeros)
        return clipped if low <= clipped.smin and clipped.smax <= high else self

    def widened(self, grown: Range, stops: Sequence[int] = ()) -> Range:
        """Jump past `grown` where it grew, to the next stop or the type's end, so loops settle."""
        full, low, high = Range.full(self.bits, grown.zeros), grown.smin, grown.smax
        if low < self.smin:
            low = max(stop for stop in (full.smin, 0, *stops) if stop <= low)
        if high > self.smax:
            high = min(stop for stop in (full.smax, *stops) if stop >= high)
        return full.clipped(low, high)

    def given(self, predicate: str, other: Range) -> Range:
        """This range, knowing that `self <predicate> other` is true.

        Either side may be narrower than the comparison, which then saw it sign-extended.
        """
        if predicate in ("ult", "ule") and other.smin >= 0:
            return self.clipped(0, other.smax - (predicate == "ult"))
        if predicate in ("ugt", "uge") and self.smin >= 0 and other.smin >= 0:
            predicate = "s" + predicate[1:]
        if predicate in ("slt", "sle"):
            return self.clipped(self.smin, other.smax - (predicate == "slt"))
        if predicate in ("sgt", "sge"):
            return self.clipped(other.smin + (predicate == "sgt"), self.smax)
        if predicate == "eq":
            return self.clipped(other.smin, other.smax)
        if predicate == "ne" and (excluded := other.value) is not None:
            low, high = self.smin, self.smax
            return self.clipped(low + (low == excluded), high - (high == excluded))
        return self

    def __str__(self) -> str:
        return f"[{self.smin}, {self.smax}]"


Rule = Callable[..., Range]
BINARY_RULES: dict[str, Rule] = {}
"""By op name: (left, right) to result."""
CAST_RULES: dict[str, Rule] = {}
"""By op name: (operand, result width) to result."""


def _rule(table: dict[str, Rule], name: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        table[name] = rule
        return rule

    return register


def result_range(name: str, operands: Sequence[Range], bits: int) -> Range:
    """An op with no rule gets its type's whole range."""
    if name in BINARY_RULES:
        return BINARY_RULES[name](*operands)
    if name in CAST_RULES:
        return CAST_RULES[name](operands[0], bits)
    return Range.full(bits)


@_rule(BINARY_RULES, "arith.addi")
def _add(a: Range, b: Range) -> Range:
    return Range.wrapping(a.bits, a.smin + b.smin, a.smax + b.smax, min(a.zeros, b.zeros))


@_rule(BINARY_RULES, "arith.subi")
def _subtract(a: Range, b: Range) -> Range:
    return Range.wrapping(a.bits, a.smin - b.smax, a.smax - b.smin, min(a.zeros, b.zeros))


@_rule(BINARY_RULES, "arith.muli")
def _multiply(a: Range, b: Range) -> Range:
    corners = (a.smin * b.smin, a.smin * b.smax, a.smax * b.smin, a.smax * b.smax)
    return Range.wrapping(a.bits, min(corners), max(corners), min(a.bits, a.zeros + b.zeros))


@_rule(BINARY_RULES, "arith.divsi")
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


def _truncated_quotient(numerator: int, divisor: int) -> int:
    quotient = abs(numerator) // abs(divisor)
    return quotient if (numerator < 0) == (divisor < 0) else -quotient


@_rule(BINARY_RULES, "arith.remsi")
def _remainder(a: Range, b: Range) -> Range:
    largest = max(-b.smin, b.smax, 1) - 1
    low, high = max(min(a.smin, 0), -largest), min(max(a.smax, 0), largest)
    return Range.wrapping(a.bits, low, high, min(a.zeros, b.zeros))


@_rule(BINARY_RULES, "arith.divui")
def _divide_unsigned(a: Range, b: Range) -> Range:
    return Range.wrapping(a.bits, a.umin // max(b.umax, 1), a.umax // max(b.umin, 1))


@_rule(BINARY_RULES, "arith.remui")
def _remainder_unsigned(a: Range, b: Range) -> Range:
    return Range.wrapping(a.bits, 0, min(a.umax, max(b.umax, 1) - 1), min(a.zeros, b.zeros))


@_rule(BINARY_RULES, "arith.minsi")
def _minimum(a: Range, b: Range) -> Range:
    return Range.wrapping(a.bits, min(a.smin, b.smin), min(a.smax, b.smax), min(a.zeros, b.zeros))


@_rule(BINARY_RULES, "arith.maxsi")
def _maximum(a: Range, b: Range) -> Range:
    return Range.wrapping(a.bits, max(a.smin, b.smin), max(a.smax, b.smax), min(a.zeros, b.zeros))


@_rule(BINARY_RULES, "arith.minui")
def _minimum_unsigned(a: Range, b: Range) -> Range:
    return Range.wrapping(a.bits, min(a.umin, b.umin), min(a.umax, b.umax), min(a.zeros, b.zeros))


@_rule(BINARY_RULES, "arith.maxui")
def _maximum_unsigned(a: Range, b: Range) -> Range:
    return Range.wrapping(a.bits, max(a.umin, b.umin), max(a.umax, b.umax), min(a.zeros, b.zeros))


@_rule(BINARY_RULES, "arith.andi")
def _and(a: Range, b: Range) -> Range:
    return Range.wrapping(a.bits, 0, min(a.umax, b.umax), max(a.zeros, b.zeros))


@_rule(BINARY_RULES, "arith.ori")
@_rule(BINARY_RULES, "arith.xori")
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


@_rule(BINARY_RULES, "arith.shli")
def _shift_left(a: Range, b: Range) -> Range:
    if not _is_defined_shift(b):
        return Range.full(a.bits)
    corners = [n << shift for n in (a.smin, a.smax) for shift in (b.umin, b.umax)]
    return Range.wrapping(a.bits, min(corners), max(corners), min(a.bits, a.zeros + b.umin))


@_rule(BINARY_RULES, "arith.shrsi")
def _shift_right(a: Range, b: Range) -> Range:
    if not _is_defined_shift(b):
        return Range.full(a.bits)
    corners = [n >> shift for n in (a.smin, a.smax) for shift in (b.umin, b.umax)]
    return Range.wrapping(a.bits, min(corners), max(corners), max(0, a.zeros - b.umax))


@_rule(BINARY_RULES, "arith.shrui")
def _shift_right_unsigned(a: Range, b: Range) -> Range:
    if not _is_defined_shift(b):
        return Range.full(a.bits)
    return Range.wrapping(a.bits, a.umin >> b.umax, a.umax >> b.umin, max(0, a.zeros - b.umax))


@_rule(CAST_RULES, "arith.extsi")
@_rule(CAST_RULES, "arith.trunci")
def _resize(a: Range, bits: int) -> Range:
    return Range.wrapping(bits, a.smin, a.smax, min(a.zeros, bits))


@_rule(CAST_RULES, "arith.extui")
def _extend_unsigned(a: Range, bits: int) -> Range:
    return Range.wrapping(bits, a.umin, a.umax, a.zeros)


def most_trips(start: Range, stop: Range, step: Range) -> int | None:
    """An upper bound on how often a loop's body runs."""
    if step.smin < 0:
        return None
    return max(0, -((start.smin - stop.smax) // max(step.smin, 1)))
