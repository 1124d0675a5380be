"""Terms over whole numbers, for the solver. Wrapping is explicit, and a truth value is 0 or 1.

Equal terms are one object, and each knows bounds on its value. The functions here simplify as they
build, so a question that ranges can answer becomes `TRUE` or `FALSE` and needs no solver.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from itertools import count
from math import gcd
from typing import Any
from weakref import WeakValueDictionary

from tritonir.semantics.ranges import signed_limits

LEAVES = ("variable", "unknown", "read")
TESTS = ("at_most_zero", "is_zero", "not", "all")
_MOST_PRODUCTS = 16


class Term:
    """`kind` is one of `LEAVES` or `TESTS`, or sum, product, div, mod, wrap, choose or and.

    A sum's `data` is its constant and then a factor for each of `parts`; a constant is a sum with
    no parts. An unknown is a function of its parts, and a read an element of a table.
    """

    __slots__ = ("__weakref__", "_leaves", "data", "high", "kind", "low", "parts", "serial")

    def __init__(self, kind: str, parts: tuple[Term, ...], data: Any, low: int, high: int) -> None:
        self.kind, self.parts, self.data, self.low, self.high = kind, parts, data, low, high
        self.serial = next(_SERIALS)
        self._leaves: frozenset[Term] | None = None

    @property
    def value(self) -> int | None:
        return self.low if self.low == self.high else None

    @property
    def leaves(self) -> frozenset[Term]:
        """The variables, unknowns and reads in it, at any depth."""
        if self._leaves is None:
            self._leaves = frozenset(each for each in in_order(self) if each.kind in LEAVES)
        return self._leaves

    def fits(self, bits: int) -> bool:
        return -(1 << bits - 1) <= self.low and self.high < 1 << bits - 1

    def __add__(self, other: Term | int) -> Term:
        return combine(((self, 1), (as_term(other), 1)))

    def __sub__(self, other: Term | int) -> Term:
        return combine(((self, 1), (as_term(other), -1)))

    def __neg__(self) -> Term:
        return combine(((self, -1),))

    def __mul__(self, other: Term | int) -> Term:
        return combine(((self, other),)) if isinstance(other, int) else _multiply(self, other)

    def __and__(self, other: Term) -> Term:
        return all_of(self, other)

    def __or__(self, other: Term) -> Term:
        return any_of(self, other)

    def __invert__(self) -> Term:
        if self.value is not None:
            return constant(1 - self.value)
        if self.kind == "at_most_zero":
            return at_most(1, self.parts[0])
        return self.parts[0] if self.kind == "not" else _make("not", (self,), None, 0, 1)

    def __repr__(self) -> str:
        return f"{self.kind}({', '.join(map(repr, (*self.parts, self.data)))})"


_SERIALS = count()
_TERMS: WeakValueDictionary[Hashable, Term] = WeakValueDictionary()


def _make(kind: str, parts: tuple[Term, ...], data: Hashable, low: int, high: int) -> Term:
    if low == high and kind not in ("sum", "variable"):
        return constant(low)
    key = (kind, parts, data, low, high)
    term = _TERMS.get(key)
    if term is None:
        term = _TERMS[key] = Term(kind, parts, data, low, high)
    return term


def constant(number: int) -> Term:
    return _make("sum", (), (number,), number, number)


FALSE = ZERO = constant(0)
TRUE = constant(1)


def as_term(given: Term | int) -> Term:
    return constant(given) if isinstance(given, int) else given


def variable(name: Hashable, low: int, high: int) -> Term:
    """It stays a variable even if it has one value, so that a pointer shows where it came from."""
    return _make("variable", (), name, low, high)


def unknown(function: Hashable, arguments: Iterable[Term], low: int, high: int) -> Term:
    """Only this is known: with equal arguments, one function has equal values."""
    return _make("unknown", tuple(arguments), function, low, high)


def read(table: Hashable, arguments: Iterable[Term], low: int, high: int) -> Term:
    return _make("read", tuple(arguments), table, low, high)


def in_order(*roots: Term) -> Iterator[Term]:
    """Each term once, after its parts."""
    seen: set[Term] = set()
    pending = [(root, False) for root in roots]
    while pending:
        term, is_ready = pending.pop()
        if is_ready:
            yield term
        elif term not in seen:
            seen.add(term)
            pending.append((term, True))
            pending += [(part, False) for part in term.parts]


def summands(term: Term) -> tuple[int, list[tuple[Term, int]]]:
    """The constant, and each other part with its factor."""
    if term.kind != "sum":
        return 0, [(term, 1)]
    return term.data[0], list(zip(term.parts, term.data[1:], strict=True))


def combine(scaled: Iterable[tuple[Term, int]], offset: int = 0) -> Term:
    factors: dict[Term, int] = {}
    for term, scale in scaled:
        own, parts = summands(term)
        offset += own * scale
        for part, factor in parts:
            factors[part] = factors.get(part, 0) + factor * scale
    kept = sorted((part for part in factors if factors[part]), key=lambda part: part.serial)
    if len(kept) == 1 and factors[kept[0]] == 1 and not offset:
        return kept[0]
    low = high = offset
    for part in kept:
        factor = factors[part]
        low += factor * (part.low if factor > 0 else part.high)
        high += factor * (part.high if factor > 0 else part.low)
    return _make("sum", tuple(kept), (offset, *map(factors.__getitem__, kept)), low, high)


def _multiply(a: Term, b: Term) -> Term:
    if a.value is not None:
        return b * a.value
    if b.value is not None:
        return a * b.value
    (a0, left), (b0, right) = summands(a), summands(b)
    if len(left) * len(right) > _MOST_PRODUCTS:
        return _product(a, b)
    crossed = [(_product(x, y), m * n) for x, m in left for y, n in right]
    return combine([*crossed, (a, b0), (b, a0)], -a0 * b0)


def _product(a: Term, b: Term) -> Term:
    corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
    parts = (a, b) if a.serial < b.serial else (b, a)
    return _make("product", parts, None, min(corners), max(corners))


def _split(term: Term, divisor: int) -> tuple[Term, Term]:
    """`q` and `r` such that the term is `q * divisor + r`."""
    offset, parts = summands(term)
    whole = [(part, factor // divisor) for part, factor in parts if factor % divisor == 0]
    rest = [(part, factor) for part, factor in parts if factor % divisor]
    return combine(whole, offset // divisor), combine(rest, offset % divisor)


def divide(a: Term, b: Term | int) -> Term:
    """The quotient that leaves a remainder in [0, |b|), as in SMT-LIB. By zero it is zero."""
    b = as_term(b)
    if b.value is not None and b.value > 0:
        whole, rest = _split(a, b.value)
        return whole + _make("div", (rest, b), None, rest.low // b.value, rest.high // b.value)
    if a.low >= 0 and b.low >= 0:
        return _make("div", (a, b), None, a.low // b.high if b.low else 0, a.high // max(b.low, 1))
    largest = max(-a.low, a.high)
    return _make("div", (a, b), None, -largest, largest)


def modulo(a: Term, b: Term | int) -> Term:
    """In [0, |b|). By zero it is zero."""
    b = as_term(b)
    if b.value is not None and b.value > 0:
        a = _split(a, b.value)[1]
        if a.low // b.value == a.high // b.value:
            return a - a.low // b.value * b.value
    largest = max(-b.low, b.high, 1) - 1
    return _make("mod", (a, b), None, 0, min(largest, a.high) if a.low >= 0 else largest)


def unwrapped(term: Term, bits: int) -> Term:
    """A term with the same low `bits` bits, without the wrapping that does not change those."""
    offset, parts = summands(term)
    bare = [(p.parts[0] if p.kind == "wrap" and p.data >= bits else p, n) for p, n in parts]
    return term if bare == parts else combine(bare, offset)


def wrap(term: Term, bits: int) -> Term:
    """The low `bits` bits, read as signed."""
    if term.fits(bits):
        return term
    term, half = unwrapped(term, bits), 1 << bits - 1
    turns = (term.low + half) >> bits
    if turns == (term.high + half) >> bits:
        return term - (turns << bits)
    return _make("wrap", (term,), bits, *signed_limits(bits))


def as_unsigned(term: Term, bits: int) -> Term:
    return term if term.low >= 0 and term.high >> bits == 0 else modulo(term, 1 << bits)


def at_most(a: Term | int, b: Term | int) -> Term:
    gap = as_term(a) - b
    return _make("at_most_zero", (gap,), None, int(gap.high <= 0), int(gap.low <= 0))


def less(a: Term | int, b: Term | int) -> Term:
    return at_most(as_term(a) + 1, b)


def equal(a: Term | int, b: Term | int) -> Term:
    """An equation of addresses falls into one for each axis, where the strides keep them apart."""
    gap = as_term(a) - b
    offset, parts = summands(gap)
    parts.sort(key=lambda pair: abs(pair[1]))
    for split in range(1, len(parts) if gap.low <= 0 <= gap.high else 0):
        unit, small = gcd(*(factor for _, factor in parts[split:])), combine(parts[:split], offset)
        if unit > 1 and -(-small.low // unit) >= (carry := small.high // unit):
            large = combine((part, factor // unit) for part, factor in parts[split:])
            return equal(small, carry * unit) & equal(large, -carry)
    return _make("is_zero", (gap,), None, int(gap.value == 0), int(gap.low <= 0 <= gap.high))


def all_of(*tests: Term) -> Term:
    parts = {part for test in tests for part in (test.parts if test.kind == "all" else (test,))}
    parts = {part for part in parts if part.value != 1}
    if any(part.value == 0 or ~part in parts for part in parts):
        return FALSE
    if any(_denies(part, parts) for part in parts):
        return FALSE
    if len(parts) < 2:
        return parts.pop() if parts else TRUE
    return _make("all", tuple(sorted(parts, key=lambda part: part.serial)), None, 0, 1)


def _denies(test: Term, others: set[Term]) -> bool:
    inner = test.parts[0] if test.kind == "not" else test
    return inner is not test and inner.kind == "all" and others.issuperset(inner.parts)


def any_of(*tests: Term) -> Term:
    return ~all_of(*(~test for test in tests))


def choose(test: Term, a: Term | int, b: Term | int) -> Term:
    """What both sides share stays outside, so that a pointer keeps its base."""
    a, b = as_term(a), as_term(b)
    if test.value is not None or a is b:
        return b if test.value == 0 else a
    others = summands(b)[1]
    shared = combine(pair for pair in summands(a)[1] if pair in others)
    a, b = a - shared, b - shared
    return shared + _make("choose", (test, a, b), None, min(a.low, b.low), max(a.high, b.high))


def minimum(a: Term, b: Term) -> Term:
    test = at_most(a, b)
    if test.value is not None:
        return a if test.value else b
    return _make("choose", (test, a, b), None, min(a.low, b.low), min(a.high, b.high))


def maximum(a: Term, b: Term) -> Term:
    test = at_most(b, a)
    if test.value is not None:
        return a if test.value else b
    return _make("choose", (test, a, b), None, max(a.low, b.low), max(a.high, b.high))


def bitwise_and(a: Term, b: Term) -> Term:
    """Of numbers in two's complement with no end of bits."""
    if a.value is not None:
        a, b = b, a
    if b.value is None:
        if a.low >= 0 or b.low >= 0:
            return _make("and", (a, b), None, 0, min(x.high for x in (a, b) if x.low >= 0))
        bits = max(-a.low, -b.low, a.high, b.high).bit_length()
        return _make("and", (a, b), None, -(1 << bits), max(a.high, b.high))
    mask = b.value
    if mask < 0:
        return a - bitwise_and(a, constant(~mask))
    fields = []
    while mask:  # One field for each run of ones.
        lowest = mask & -mask
        past = (mask + lowest) & -(mask + lowest)
        fields.append((modulo(divide(a, lowest), past // lowest), lowest))
        mask -= past - lowest
    return combine(fields)


def given(term: Term, test: Term) -> Term:
    """The same wherever the test holds, with the tighter bounds that its inequalities give."""
    for condition in test.parts if test.kind == "all" else (test,):
        if condition.kind != "at_most_zero":
            continue
        gap, factors = condition.parts[0], dict(summands(term)[1])
        parts = summands(gap)[1]
        scale = factors.get(parts[0][0], 0) // parts[0][1]
        if scale and all(factors.get(part) == scale * factor for part, factor in parts):
            term += (minimum(gap, ZERO) - gap) * scale
    return term
