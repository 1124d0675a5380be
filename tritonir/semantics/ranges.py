"""Ranges of fixed-width integers."""

from __future__ import annotations

from collections.abc import Sequence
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
    def divisor(self) -> int:
        """A power of two that divides every value."""
        return 1 << self.zeros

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


def most_trips(start: Range, stop: Range, step: Range) -> int | None:
    """An upper bound on how often a loop's body runs."""
    if step.smin < 0:
        return None
    return max(0, -((start.smin - stop.smax) // max(step.smin, 1)))
