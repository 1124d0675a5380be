"""Exact integer expressions in a launch's scalar arguments and grid."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from math import gcd, prod

Interval = tuple[int, int]
GRID_AXES = "xyz"
POINTER_KINDS = ("address", "bytes_before", "bytes_after")
"""What a condition can say of a pointer argument. None is ever negative."""
_ANY_ARGUMENT = (-(2**63), 2**63 - 1)
_ANY_LAST_PROGRAM = (0, 2**31 - 2)


class Symbol(str):
    """A factor, whose text is its identity.

    Its `kind` is `argument`, `last_program` or one of `POINTER_KINDS`, with a `number`; or `min`,
    `max` or `//`, with two `operands`. A divisor is always positive.
    """

    kind: str
    number: int
    operands: tuple[Polynomial, ...]

    @staticmethod
    def make(kind: str, number: int = 0, *operands: Polynomial) -> Symbol:
        symbol = Symbol(_symbol_text(kind, number, operands, str))
        symbol.kind, symbol.number, symbol.operands = kind, number, operands
        return symbol


def _symbol_text(
    kind: str, number: int, operands: tuple[Polynomial, ...], name_of: Callable[[Symbol], str]
) -> str:
    if kind == "argument":
        return f"arg{number}"
    if kind in POINTER_KINDS:
        return f"{kind}(arg{number})"
    if kind == "last_program":
        return f"(grid[{number}] - 1)"
    if kind == "//":
        return "({} // {})".format(*(part.factor_text(name_of) for part in operands))
    return f"{kind}({', '.join(part.text(name_of) for part in operands)})"


Limits = Callable[[Symbol], Interval]
"""The values that an argument or a last program id may take."""


def any_launch(symbol: Symbol) -> Interval:
    if symbol.kind in POINTER_KINDS:
        return 0, _ANY_ARGUMENT[1]
    return _ANY_ARGUMENT if symbol.kind == "argument" else _ANY_LAST_PROGRAM


class Polynomial:
    """A sum of products of symbols. Immutable."""

    __slots__ = ("_hash", "terms")

    def __init__(self, terms: dict[tuple[Symbol, ...], int]) -> None:
        self.terms = terms
        self._hash: int | None = None

    @staticmethod
    def of(value: int | Symbol | Polynomial) -> Polynomial:
        if isinstance(value, Polynomial):
            return value
        if isinstance(value, Symbol):
            return Polynomial({(value,): 1})
        return Polynomial({(): value} if value else {})

    @property
    def constant_term(self) -> int:
        return self.terms.get((), 0)

    @property
    def constant(self) -> int | None:
        """Its value, if it has no symbols."""
        return self.constant_term if len(self.terms) == (() in self.terms) else None

    @property
    def as_symbol(self) -> Symbol | None:
        """The symbol, if it is no more than one."""
        if len(self.terms) != 1:
            return None
        ((product, scale),) = self.terms.items()
        return product[0] if len(product) == 1 == scale else None

    @property
    def size(self) -> int:
        """About the length of its text."""
        return sum(len(symbol) + 1 for product in self.terms for symbol in product)

    def __add__(self, other: Polynomial | int) -> Polynomial:
        return _summed(dict(self.terms), Polynomial.of(other).terms.items())

    def __neg__(self) -> Polynomial:
        return Polynomial({product: -factor for product, factor in self.terms.items()})

    def __sub__(self, other: Polynomial | int) -> Polynomial:
        return self + -other

    def __mul__(self, other: Polynomial | int) -> Polynomial:
        theirs = Polynomial.of(other).terms.items()
        pairs = ((tuple(sorted(p + q)), a * b) for p, a in self.terms.items() for q, b in theirs)
        return _summed({}, pairs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self.terms.items()))
        return self._hash

    def inputs(self) -> Iterator[Symbol]:
        """The arguments and last program ids in it, at any depth, with repeats."""
        for product in self.terms:
            for symbol in product:
                if not symbol.operands:
                    yield symbol
                for operand in symbol.operands:
                    yield from operand.inputs()

    def evaluate(self, value_of: Callable[[Symbol], int]) -> int:
        def factor(symbol: Symbol) -> int:
            if not symbol.operands:
                return value_of(symbol)
            return _OPERATIONS[symbol.kind](*(part.evaluate(value_of) for part in symbol.operands))

        return sum(scale * prod(map(factor, product)) for product, scale in self.terms.items())

    def interval(self, limits: Limits) -> Interval:
        low = high = 0
        for product, scale in self.terms.items():
            least = most = scale
            for symbol in product:
                a, b = _symbol_interval(symbol, limits)
                corners = (least * a, least * b, most * a, most * b)
                least, most = min(corners), max(corners)
            low, high = low + least, high + most
        return low, high

    def text(self, name_of: Callable[[Symbol], str] = str) -> str:
        """As a Python expression."""

        def factor(symbol: Symbol) -> str:
            if name_of is str or not symbol.operands:
                return name_of(symbol)
            return _symbol_text(symbol.kind, 0, symbol.operands, name_of)

        text = ""
        for product, scale in sorted(self.terms.items(), key=lambda t: (not t[0], t[1] < 0, t[0])):
            factors = [str(abs(scale))] * (abs(scale) != 1 or not product)
            sign = (" - " if scale < 0 else " + ") if text else "-" * (scale < 0)
            text += sign + " * ".join([*factors, *map(factor, product)])
        return text or "0"

    def factor_text(self, name_of: Callable[[Symbol], str]) -> str:
        """Its text, in parentheses unless it is one number or symbol."""
        is_bare = self.constant is not None or (self.as_symbol is not None)
        return self.text(name_of) if is_bare else f"({self.text(name_of)})"

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Polynomial {self}>"


_OPERATIONS: dict[str, Callable[[int, int], int]] = {"min": min, "max": max, "//": int.__floordiv__}


def _summed(
    terms: dict[tuple[Symbol, ...], int], more: Iterable[tuple[tuple[Symbol, ...], int]]
) -> Polynomial:
    for product, scale in more:
        if total := terms.get(product, 0) + scale:
            terms[product] = total
        else:
            terms.pop(product, None)
    return Polynomial(terms)


def _symbol_interval(symbol: Symbol, limits: Limits) -> Interval:
    if not symbol.operands:
        return limits(symbol)
    left, right = (operand.interval(limits) for operand in symbol.operands)
    if symbol.kind == "//":
        right = max(right[0], 1), max(right[1], 1)
    corners = [_OPERATIONS[symbol.kind](a, b) for a in left for b in right]
    return min(corners), max(corners)


def argument(index: int) -> Polynomial:
    return Polynomial.of(Symbol.make("argument", index))


def address(index: int) -> Polynomial:
    return Polynomial.of(Symbol.make("address", index))


def last_program(axis: int) -> Polynomial:
    """The grid's size on an axis, less one. Unlike the size, it is simply not negative."""
    return Polynomial.of(Symbol.make("last_program", axis))


def minimum(a: Polynomial, b: Polynomial) -> Polynomial:
    return _extreme("min", a, b)


def maximum(a: Polynomial, b: Polynomial) -> Polynomial:
    return _extreme("max", a, b)


def _extreme(kind: str, a: Polynomial, b: Polynomial) -> Polynomial:
    low, high = (a - b).interval(any_launch)
    if low >= 0 or high <= 0:
        return a if (low >= 0) == (kind == "max") else b
    return Polynomial.of(Symbol.make(kind, 0, *sorted((a, b), key=str, reverse=True)))


def floor_divide(numerator: Polynomial, divisor: Polynomial) -> Polynomial:
    """Divisors below 1 count as 1, so that every launch gives a number."""
    divisor = maximum(divisor, Polynomial.of(1))
    if by := divisor.constant:
        terms = numerator.terms.items()
        if all(scale % by == 0 for product, scale in terms if product):
            return _summed({}, ((product, scale // by) for product, scale in terms))
    elif not numerator.terms:
        return numerator
    return Polynomial.of(Symbol.make("//", 0, numerator, divisor))


def is_multiple(number: Polynomial, divisor: int) -> Polynomial:
    """The clause `number % divisor == 0`."""
    return floor_divide(number, Polynomial.of(divisor)) * divisor - number


def signs_needed(polynomial: Polynomial) -> frozenset[Polynomial] | None:
    """Arguments such that, if they are not negative, it is not; None if there are no such."""
    needed: frozenset[Polynomial] = frozenset()
    for product, scale in polynomial.terms.items():
        if scale < 0:
            return None
        for symbol in product:
            if (more := _signs_needed_by(symbol)) is None:
                return None
            needed |= more
    return needed


def _signs_needed_by(symbol: Symbol) -> frozenset[Polynomial] | None:
    if not symbol.operands:
        return frozenset([Polynomial.of(symbol)] if symbol.kind == "argument" else ())
    if symbol.kind == "//":
        return signs_needed(symbol.operands[0])
    known = [found for found in map(signs_needed, symbol.operands) if found is not None]
    if symbol.kind == "max":
        return min(known, key=len, default=None)
    return known[0] | known[1] if len(known) == len(symbol.operands) else None


def reduced(clause: Polynomial) -> Polynomial:
    """The same `clause >= 0` with the smallest factors."""
    common = gcd(*(scale for product, scale in clause.terms.items() if product))
    return floor_divide(clause, Polynomial.of(common)) if common > 1 else clause
