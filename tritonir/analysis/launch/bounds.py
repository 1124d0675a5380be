"""Intervals whose ends are polynomials in the launch, and what each op does to them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce
from typing import NamedTuple

from tritonir.launches.polynomials import (
    Polynomial,
    Symbol,
    floor_divide,
    maximum,
    minimum,
    signs_needed,
)

Clauses = frozenset[Polynomial]
NO_CLAUSES: Clauses = frozenset()
ZERO = Polynomial.of(0)
_LARGEST_BOUND = 600
_MOST_CLAUSES = 64
_HUGE_DIVISOR = 1 << 16
# A range this narrow makes a guard no tighter than a formula would, and shorter.
NARROW_RANGE = 256


class Bounds(NamedTuple):
    """`low <= value <= high`, on launches where every clause in `needs` is at least zero.

    So `arange(64) * stride` is between 0 and `63 * stride`, and needs `stride`.
    """

    low: Polynomial
    high: Polynomial
    needs: Clauses = NO_CLAUSES

    @staticmethod
    def between(low: int, high: int) -> Bounds:
        return Bounds(Polynomial.of(low), Polynomial.of(high))

    @property
    def is_manageable(self) -> bool:
        return self.low.size + self.high.size <= _LARGEST_BOUND and len(self.needs) <= _MOST_CLAUSES

    def needing(self, clauses: Iterable[Polynomial]) -> Bounds:
        return Bounds(self.low, self.high, self.needs.union(clauses))

    def plus(self, other: Bounds) -> Bounds:
        return Bounds(self.low + other.low, self.high + other.high, self.needs | other.needs)

    def negated(self) -> Bounds:
        return Bounds(-self.high, -self.low, self.needs)

    def times(self, other: Bounds) -> Bounds:
        needs = self.needs | other.needs
        if self.low == self.high and other.low == other.high:
            product = self.low * other.low
            return Bounds(product, product, needs)
        for a, b in ((self, other), (other, self)):
            for sign in (1, -1) if b.low == b.high else ():
                if (signs := signs_needed(b.low * sign)) is not None:
                    low, high = (a.low * b.low, a.high * b.low)[::sign]
                    return Bounds(low, high, needs | signs)
        ours, theirs = signs_needed(self.low), signs_needed(other.low)
        if ours is not None and theirs is not None:
            return Bounds(self.low * other.low, self.high * other.high, needs | ours | theirs)
        corners = [a * b for a in self[:2] for b in other[:2]]
        return Bounds(reduce(minimum, corners), reduce(maximum, corners), needs)

    def hull(self, other: Bounds) -> Bounds:
        low, high = minimum(self.low, other.low), maximum(self.high, other.high)
        return Bounds(low, high, self.needs | other.needs)

    def keeping_sign(self) -> Clauses | None:
        """Clauses under which it is not negative."""
        signs = signs_needed(self.low)
        return None if signs is None else self.needs | signs

    def within(self, least: int, most: int) -> Clauses | None:
        """Clauses that keep it in [least, most]; None if ordinary launches would break them."""
        room = (most - least) // 16
        low, high = self.low.evaluate(_ordinary), self.high.evaluate(_ordinary)
        clauses = set(self.needs)
        for clause, slack in ((self.low - least, low - least), (-self.high + most, most - high)):
            if clause.constant is not None:
                if clause.constant < 0:
                    return None
            elif (signs := signs_needed(clause)) is not None and (
                least == 0 or signs <= self.needs
            ):
                clauses |= signs
            elif slack < room:
                return None
            else:
                clauses.add(clause)
        return frozenset(clauses)


def _ordinary(symbol: Symbol) -> int:
    """A small launch. A bound that it nearly breaks comes from data, which no guard can check."""
    return 16 if symbol.kind == "argument" else 1


def is_vague(bound: Polynomial) -> bool:
    return bound.constant is not None and bound.constant >= NARROW_RANGE


def _unsigned(rule: Callable[..., Bounds | None]) -> Callable[..., Bounds | None]:
    """The signed rule serves where no operand is negative."""

    def apply(*operands: Bounds) -> Bounds | None:
        signs = [signs_needed(operand.low) for operand in operands]
        found = None if None in signs else rule(*operands)
        return found.needing(clause for more in signs for clause in more or ()) if found else None

    return apply


def floor_quotient(a: Bounds, b: Bounds) -> Bounds:
    """For a positive constant `b`."""
    return Bounds(floor_divide(a.low, b.low), floor_divide(a.high, b.low), a.needs | b.needs)


def _quotient(a: Bounds, b: Bounds) -> Bounds | None:
    # A divisor of zero is undefined, so one that is not negative is positive.
    divisor_signs, signs = signs_needed(b.low), signs_needed(a.low)
    needs = a.needs | b.needs
    if divisor_signs is None:
        size = maximum(a.high, -a.low)
        if b.low == b.high or signs is None:
            return Bounds(-size, size, needs)
        return (
            Bounds(ZERO, a.high, needs | signs | {b.low})
            if _is_roomy(b.low)
            else Bounds(-size, size, needs)
        )
    if signs is None:
        low, high = maximum(-a.low, ZERO), maximum(a.high, ZERO)
        return Bounds(-floor_divide(low, b.low), floor_divide(high, b.low), needs | divisor_signs)
    is_point = b.low == b.high
    low = floor_divide(a.low, b.high) if is_point else ZERO
    return Bounds(low, floor_divide(a.high, b.low), needs | signs | divisor_signs)


def _is_roomy(low: Polynomial) -> bool:
    """Whether a divisor's bound is a count that ordinary launches keep positive."""
    return low.constant is None and low.evaluate(_ordinary) >= 1


def _remainder(a: Bounds, b: Bounds) -> Bounds:
    divisor_signs, signs = signs_needed(b.low), signs_needed(a.low)
    largest = (maximum(b.high, -b.low) if divisor_signs is None else b.high) - 1
    needs = b.needs | (divisor_signs or NO_CLAUSES)
    if signs is None:
        return Bounds(-largest, largest, needs)
    # The divisor alone gives the shorter guard, and is as good unless it is a huge constant.
    is_huge = (largest.constant or 0) > _HUGE_DIVISOR
    high = minimum(a.high, largest) if is_huge else largest
    return Bounds(ZERO, high, needs | a.needs | signs)


def _extreme(choose: Callable[[Polynomial, Polynomial], Polynomial]) -> Callable[..., Bounds]:
    return lambda a, b: Bounds(choose(a.low, b.low), choose(a.high, b.high), a.needs | b.needs)


# The ring rules hold for operands that are right only modulo the width; the others do not.
RING_RULES: dict[str, Callable[..., Bounds]] = {
    "arith.addi": Bounds.plus,
    "arith.subi": lambda a, b: a.plus(b.negated()),
    "arith.muli": Bounds.times,
}
EXACT_RULES: dict[str, Callable[..., Bounds | None]] = {
    "arith.extsi": lambda a: a,
    "arith.extui": _unsigned(lambda a: a),
    "arith.divsi": _quotient,
    "arith.divui": _unsigned(_quotient),
    "arith.remsi": _remainder,
    "arith.remui": _unsigned(_remainder),
    "arith.minsi": _extreme(minimum),
    "arith.maxsi": _extreme(maximum),
    "arith.minui": _unsigned(_extreme(minimum)),
    "arith.maxui": _unsigned(_extreme(maximum)),
    "arith.andi": _unsigned(lambda a, b: Bounds(ZERO, minimum(a.high, b.high), a.needs | b.needs)),
    "arith.ori": _unsigned(lambda a, b: Bounds(ZERO, a.high + b.high, a.needs | b.needs)),
    "arith.xori": _unsigned(lambda a, b: Bounds(ZERO, a.high + b.high, a.needs | b.needs)),
}
SHIFT_RULES: dict[str, Callable[..., Bounds | None]] = {
    "arith.shli": Bounds.times,
    "arith.shrsi": floor_quotient,
    "arith.shrui": _unsigned(floor_quotient),
}
