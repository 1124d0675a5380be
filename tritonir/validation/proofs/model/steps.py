"""What a kernel does, as a list of steps whose operands are terms.

A tensor is one term in the variables of `lanes`, which stands for any of its elements. Branches
leave no step: each step has a `guard`, the test under which it runs.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from tritonir.ir import Operation, TensorType, Type, Value
from tritonir.semantics import terms
from tritonir.semantics.terms import TRUE, ZERO, Term
from tritonir.validation.inputs import limits_of


class NotModelled(Exception):
    def __init__(self, op: Operation, why: str) -> None:
        self.op, self.why = op, why


def shape_of(type_: Type) -> tuple[int, ...]:
    """Shared memory has a shape too, but is handled as one thing."""
    return type_.shape if isinstance(type_, TensorType) else ()


def lanes(shape: Sequence[int]) -> tuple[Term, ...]:
    return tuple(
        terms.variable(("lane", axis), 0, size - 1) if size > 1 else ZERO
        for axis, size in enumerate(shape)
    )


def is_lane(term: Term) -> bool:
    return term.kind == "variable" and isinstance(term.data, tuple) and term.data[0] == "lane"


class Symbol:
    """A value of which nothing is known but its bounds, until a proof defines it.

    One that is made in a loop's body stands for the value on the current trip.
    """

    def __init__(self, shape: Sequence[int], limits: tuple[int, int]) -> None:
        self.shape, self.limits = tuple(shape), limits

    @classmethod
    def like(cls, type_: Type) -> Symbol:
        is_number = isinstance(type_, TensorType) or not type_.shape
        return cls(shape_of(type_), limits_of(type_) if is_number else (0, 2**63))

    def at(self, *arguments: Term) -> Term:
        return terms.unknown(self, arguments, *self.limits)

    @property
    def element(self) -> Term:
        return self.at(*lanes(self.shape))


class Contents(NamedTuple):
    """Memory between two writes, as a function of the address."""

    moment: object
    type: Type
    origins: frozenset[int]


@dataclass(eq=False)
class Step:
    op: Operation
    guard: Term


class Grounds(Enum):
    """What kind of thing a claim is, and so what a proof may do with one of the original."""

    LEGAL = auto()
    """It holds on every legal launch."""
    DEFINED = auto()
    """Without it a result is undefined. It only excuses the same claim in the rewrite."""
    HINT = auto()
    """Likewise, since kernels bend hints on purpose."""


@dataclass(eq=False)
class Claim(Step):
    """`test` must hold on every lane, or `fault` happens.

    A hint speaks of runs of `run` lanes along `axis`. Triton makes no use of more than `enough`.
    """

    test: Term
    grounds: Grounds
    fault: str
    shape: tuple[int, ...] = ()
    axis: int = 0
    run: int = 1
    enough: Claim | None = None


class Reach(NamedTuple):
    """Lanes with a true `mask` touch `width` bytes at `address`, if they are `in_range`."""

    shape: tuple[int, ...]
    width: int
    address: Term
    mask: Term
    in_range: Term = TRUE
    may_straddle: Term = terms.FALSE
    """Whether the lane is in range by so little that its vector may not be."""
    base: Term | None = None
    """A buffer op's."""

    @property
    def is_active(self) -> Term:
        return self.mask & self.in_range


@dataclass(eq=False)
class Load(Step):
    """A plain load. Lanes that are not active get `other`, which may be `undefined`."""

    reach: Reach
    other: Term
    result: Symbol
    undefined: Symbol | None


class Order(IntEnum):
    FREE = auto()
    """It depends on its operands alone."""
    READS = auto()
    LOCAL = auto()
    """It may change shared memory."""
    WRITES = auto()


@dataclass(eq=False)
class Action(Step):
    """An op that is known only to do the same given the same `signature` and operands.

    `stored` are the operands that matter on the active lanes of `reach` alone. A copy leaves
    alone the slots for which `skips` is true.
    """

    signature: Hashable
    order: Order
    operands: list[Term]
    results: list[Symbol]
    reach: Reach | None = None
    stored: list[Term] = field(default_factory=list)
    skips: Term = terms.FALSE


class Carried(NamedTuple):
    """A value that a loop carries: `symbol` at the trip and the lane. It is for `value`, or for
    what has been added to that."""

    symbol: Symbol
    value: Value
    first: Term
    following: Term
    is_total: bool = False

    def at(self, trip: Term, index: Sequence[Term]) -> Term:
        return ZERO if self.is_total and trip is ZERO else self.symbol.at(trip, *index)

    def on(self, trip: Term) -> Term:
        return self.at(trip, lanes(self.symbol.shape))


@dataclass(eq=False)
class Loop(Step):
    """`body` is any one `trip`, from 0. A `while` loop's test, `goes_on`, fails on trip `count`.

    `forms` give the body's arguments in terms of the trip and of what is `carried`. `exits` are the
    results that depend on the last trip's own steps.
    """

    trip: Term
    count: Term
    goes_on: Term
    body: list[Step]
    forms: dict[Symbol, Term] = field(default_factory=dict)
    carried: list[Carried] = field(default_factory=list)
    exits: list[tuple[Symbol, Term]] = field(default_factory=list)
    arguments: dict[Symbol, Carried] = field(default_factory=dict)
    start: tuple[Symbol, Term] | None = None
    """Where the counter starts, unless that is a constant."""
    counter: Term | None = None
    own: set[Hashable] = field(default_factory=set)
    """The symbols that the body makes."""

    def is_closed(self, term: Term) -> bool:
        """Whether the term still means something with another trip put in."""
        return not any(leaf.data in self.own for leaf in term.leaves)


def order_of(step: Step) -> Order:
    if isinstance(step, Loop):
        inner = [Order.WRITES] if step.op.name == "scf.while" else map(order_of, step.body)
        return max((Order.READS, *inner))
    return (
        step.order
        if isinstance(step, Action)
        else Order.READS
        if isinstance(step, Load)
        else Order.FREE
    )
