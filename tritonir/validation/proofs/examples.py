"""Asks the solver for small launches on which a proof's gap may be a real difference."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, product
from typing import NamedTuple

from tritonir.ir import IntType, bit_width
from tritonir.launches.arguments import Grid
from tritonir.semantics.terms import TRUE, ZERO, Term, at_most, constant, equal, in_order
from tritonir.validation.evaluation import Point, value_at
from tritonir.validation.proofs.logic.algebra import substituted
from tritonir.validation.proofs.logic.arithmetic import Problem
from tritonir.validation.proofs.logic.sampling import Samples
from tritonir.validation.proofs.logic.session import Session
from tritonir.validation.proofs.model.steps import Action, Contents, Load, Loop, Step, lanes
from tritonir.validation.proofs.obligations import Gap, Obligations

_STEPS = 3_000_000
_ALIGNMENT = 256
_PROGRAMS = (1, 4, 64, 1024, 1 << 16, 1 << 20, 1 << 23)
_TRIPS = (4, 64, 4096, 1 << 14, 1 << 15, 1 << 16, 1 << 17)
_SIZES = (1 << 6, 1 << 12, 1 << 20, 1 << 31)
_FAVOURITE_SIZES = (3, 67, 1, 300)
_GENERATIONS = 16


class Example(NamedTuple):
    """By the argument's position: its `numbers`, a pointer's low bits among them, and for each
    buffer that steers the kernel, its `contents` at some elements past the pointer."""

    grid: Grid
    numbers: dict[int, int]
    contents: dict[int, dict[int, int]]


class Examples:
    def __init__(self, proof: Obligations, deadline: float) -> None:
        self._proof, self._launches = proof, proof.launches
        self._session = Session(deadline, has_cores=True)
        self._samples = Samples()
        self._loops: list[Loop] = []
        self._inside: list[Term] = []
        self._active: list[Term] = []
        self._steering: list[Term] = []
        self._gather(proof.original_steps, TRUE)

    def __iter__(self) -> Iterator[Example]:
        """An example of a gap is only a lead, since floats and most of memory are left open."""
        gaps = [*self._proof.doubts[:1], *self._proof.gaps]
        given: list[Example] = []
        for round_, size in enumerate(_FAVOURITE_SIZES):
            for by_chance, gap in ((False, None), *product((False, True), gaps)):
                point = self._solve(gap, size, round_ > 0 or by_chance, by_chance)
                if point is not None and (example := self._example(point)) not in given:
                    given.append(example)
                    yield example

    def _gather(self, steps: Sequence[Step], outer: Term) -> None:
        read = self._proof.read
        for step in steps:
            runs = outer & read(step.guard)
            self._steering.append(runs)
            if isinstance(step, Loop):
                self._loops.append(step)
                self._steering += [read(step.count), read(step.goes_on)]
                self._gather(step.body, runs & read(step.goes_on))
            elif isinstance(step, Load | Action) and step.reach:
                reach = step.reach._replace(address=read(step.reach.address))
                is_active = runs & read(reach.is_active)
                self._steering += [reach.address, is_active]
                inside = ~is_active | self._launches.is_inside(reach)
                for lane in (
                    (lambda own: own),
                    (lambda own: ZERO),
                    (lambda own: constant(own.high)),
                ):
                    self._inside.append(
                        substituted(inside, {n: lane(n) for n in lanes(reach.shape)})
                    )
                self._active += [is_active] if isinstance(step, Action) else []

    def _solve(
        self, gap: Gap | None, size: int, is_thorough: bool, by_chance: bool
    ) -> Point | None:
        """With no gap it is any ordinary launch. Else `is_thorough` heeds the other accesses.

        A search `by_chance` is quick however hard the terms are, but misses a narrow edge.
        """
        tests = [*gap.facts.stated, ~gap.goal] if gap else self._proof.start.stated
        wishes = [*self._inside, *self._active] if gap and is_thorough else []
        programs = [] if gap else [equal(self._launches.last[0], min(size, 3) - 1)]
        leaves = [leaf for leaf in in_order(*tests, *wishes) if leaf.kind != "sum"]
        reads = [leaf for leaf in leaves if isinstance(leaf.data, Contents)]
        numbers = [*filter(None, self._integers()), *filter(_is_integer, reads)]
        wishes = [*programs, *self._brevity(set(leaves)), *wishes]
        positive = [at_most(1, number) for number in numbers]
        small = [at_most(n, most) & at_most(-most, n) for most in _SIZES[::-1] for n in numbers]
        wishes += [*small, *positive] if size == 1 else [*positive, *small]
        if by_chance:
            self._session.check_time()
            return self._samples.search(tests, wishes, {}, _GENERATIONS)
        wishes += [
            equal(n, _near(n, size + 2 * place * (size > 1))) for place, n in enumerate(numbers)
        ]
        wishes += [equal(start, _ALIGNMENT) for start in self._launches.storages]
        return Problem(tests, self._session, is_exact=True).solution(wishes, _STEPS)

    def _integers(self) -> Iterator[Term | None]:
        for value, term in zip(
            self._launches.kernel.arguments, self._launches.arguments, strict=True
        ):
            yield term if isinstance(value.type, IntType) else None

    def _brevity(self, leaves: set[Term]) -> Iterator[Term]:
        """A run is quick with few programs and few trips. The one at fault is the last program."""
        launches, read = self._launches, self._proof.read
        yield from (equal(own, last) for own, last in zip(launches.ids, launches.last, strict=True))
        for programs, trips in reversed(list(zip(_PROGRAMS, _TRIPS, strict=True))):
            yield from (at_most(last, programs - 1) for last in launches.last)
            yield from (at_most(loop.trip, trips) for loop in self._loops if loop.trip in leaves)
            yield from (at_most(read(loop.count), trips) for loop in self._loops)

    def _example(self, point: Point) -> Example:
        launches, contents = self._launches, defaultdict[int, dict[int, int]](dict)
        for leaf in in_order(*self._steering, *point):
            if isinstance(leaf.data, Contents) and _is_integer(leaf):
                for index in leaf.data.origins:
                    place = value_at(leaf.parts[0] - launches.arguments[index], point)
                    known, width = contents[index], ((bit_width(leaf.data.type) or 8) + 7) // 8
                    known.update({place // width: point[leaf]} if leaf in point else {})
        x, y, z = (value_at(last, point) + 1 for last in launches.last)
        numbers = {n: value_at(term, point) for n, term in enumerate(launches.arguments)}
        return Example((x, y, z), numbers, dict(contents))


def _is_integer(read: Term) -> bool:
    return isinstance(read.data.type, IntType)


def _near(number: Term, wanted: int) -> int:
    """The first from there on that its divisibility allows."""
    step = number.data[1] if number.kind == "sum" and number.parts else 1
    return next(n for n in count(wanted) if n % step == 0) if step < _SIZES[1] else step
