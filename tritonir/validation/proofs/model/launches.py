"""Any legal launch, as terms: the grid, the arguments, and the storage behind each pointer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import reduce
from math import lcm
from typing import NamedTuple

from tritonir.ir import Function, IntType, PointerType, Value
from tritonir.launches import polynomials
from tritonir.launches.polynomials import Polynomial
from tritonir.launches.storage import STORAGE_FIGURES
from tritonir.semantics import terms
from tritonir.semantics.terms import TRUE, ZERO, Term, constant, summands
from tritonir.validation.inputs import limits_of
from tritonir.validation.program import width_of
from tritonir.validation.proofs.logic import algebra
from tritonir.validation.proofs.logic.algebra import at_most, equal
from tritonir.validation.proofs.model.steps import NotModelled, Reach, shape_of

_MOST_PROGRAMS = 2**31 - 1
_HIGHEST_ADDRESS = 2**60
LARGEST_MARKED = 2**31 - 1
LARGEST_STORAGE = 2**56


class Storage(NamedTuple):
    """It has `before` bytes below the argument's `pointer`, and `after` bytes from there on."""

    argument: int
    pointer: Term
    before: Term
    after: Term

    def holds(self, address: Term, width: int) -> Term:
        place = algebra.wrap(algebra.congruent(address, 1 << 64) - self.pointer, 64)
        return at_most(-self.before, place) & at_most(place + width, self.after)


class Launches:
    """Those that meet the kernel's marks and these clauses. `facts` say what bounds do not."""

    def __init__(self, kernel: Function, clauses: Iterable[Polynomial]) -> None:
        self.kernel, self._clauses = kernel, set(clauses)
        ends = [self._bounded(polynomials.last_program(n), 0, _MOST_PROGRAMS - 1) for n in range(3)]
        self.last = [_variable(("last program", n), *end) for n, end in enumerate(ends)]
        self.ids = [_variable(("program", n), 0, last.high) for n, last in enumerate(self.last)]
        self.storages: dict[Term, Storage] = {}
        self.arguments = [self._argument(value) for value in kernel.arguments]
        self.facts = [*map(at_most, self.ids, self.last)]
        self.facts += [at_most(0, self._term(clause)) for clause in sorted(self._clauses, key=str)]
        self.facts += [test for _, test in self.marks(kernel)]

    def marks(self, kernel: Function) -> Iterator[tuple[str, Term]]:
        """What a kernel's marks say of these arguments."""
        for index, argument in enumerate(self.arguments):
            marks, name = kernel.argument_attributes(index), kernel.argument_name(index)
            if isinstance(divisor := marks.get("tt.divisibility"), int) and divisor > 1:
                test = equal(algebra.modulo(argument, constant(divisor)), ZERO)
                yield f"`{name}` is marked tt.divisibility = {divisor}", test
            if marks.get("tt.pointer_range") == 32 and (storage := self.storage(index)):
                test = at_most(storage.before + storage.after, LARGEST_MARKED)
                yield f"`{name}` is marked tt.pointer_range = 32", test

    def storage(self, index: int) -> Storage | None:
        return next((each for each in self.storages.values() if each.argument == index), None)

    def origins(self, address: Term) -> list[tuple[Term, Storage | None]]:
        """The storage that an address is counted from, in each case."""
        bare = algebra.congruent(address, 1 << 64)
        parts = [(p, n) for p, n in summands(bare)[1] if not p.leaves.isdisjoint(self.storages)]
        parts = [(part, n) for part, n in parts if _shows(part, self.storages)]
        if len(parts) != 1:
            return [(TRUE, None)]
        ((part, factor),) = parts
        if part.kind == "choose":
            test, sides = part.parts[0], (self.origins(side * factor) for side in part.parts[1:])
            cases = zip((test, ~test), sides, strict=True)
            return [(case & inner, found) for case, side in cases for inner, found in side]
        found = self.storages.get(part)
        return [(TRUE, found if found and found.pointer is part * factor else None)]

    def is_inside(self, reach: Reach) -> Term:
        """What a legal launch promises of an active lane, where a storage's size is limited."""
        limited = {s.number for c in self._clauses for s in c.inputs() if s.kind in STORAGE_FIGURES}
        return terms.all_of(
            *(
                algebra.implies(case, storage.holds(reach.address, reach.width))
                for case, storage in self.origins(reach.address)
                if storage and (storage.after.high <= LARGEST_MARKED or storage.argument in limited)
            )
        )

    def _argument(self, value: Value) -> Term:
        type_, index = value.type, value.index
        if shape_of(type_):
            raise NotModelled(self.kernel.op, "a launch cannot pass a tensor as an argument")
        marks = self.kernel.argument_attributes(index)
        step = marks.get("tt.divisibility")
        step = step if isinstance(step, int) and step > 0 else 1
        if isinstance(type_, PointerType):
            step = lcm(step, width_of(value), self._divisor(polynomials.address(index)))
            start = terms.variable(("argument", index), 0, _HIGHEST_ADDRESS // step)
            most = LARGEST_MARKED if marks.get("tt.pointer_range") == 32 else LARGEST_STORAGE
            sizes = (terms.variable((side, index), 0, most) for side in ("before", "after"))
            self.storages[start] = Storage(index, start * step, *sizes)
            return start * step
        if not isinstance(type_, IntType) or type_.bits == 1:
            return terms.variable(("argument", index), *limits_of(type_))
        low, high = self._bounded(polynomials.argument(index), *limits_of(type_))
        step = lcm(step, self._divisor(polynomials.argument(index)))
        return _variable(("argument", index), -(-low // step), high // step) * step

    def _bounded(self, number: Polynomial, low: int, high: int) -> tuple[int, int]:
        for clause in self._clauses:
            if (least := (number - clause).constant) is not None:
                low = max(low, least)
            if (most := (number + clause).constant) is not None:
                high = min(high, most)
        return low, high

    def _divisor(self, number: Polynomial) -> int:
        powers = (1 << bits for bits in range(1, 12))
        return max(
            (n for n in powers if polynomials.is_multiple(number, n) in self._clauses), default=1
        )

    def _term(self, polynomial: Polynomial) -> Term:
        products = (
            (reduce(algebra.multiply, map(self._symbol, product), TRUE), factor)
            for product, factor in polynomial.terms.items()
        )
        return terms.combine(products)

    def _symbol(self, symbol: polynomials.Symbol) -> Term:
        if symbol.operands:
            rule = {"min": terms.minimum, "max": terms.maximum, "//": algebra.divide}[symbol.kind]
            return rule(*map(self._term, symbol.operands))
        if symbol.kind == "last_program":
            return self.last[symbol.number]
        if symbol.kind in ("argument", "address"):
            return self.arguments[symbol.number]
        if (storage := self.storage(symbol.number)) is None:
            raise NotModelled(self.kernel.op, f"its condition speaks of {symbol}")
        return {"bytes_before": storage.before, "bytes_after": storage.after}[symbol.kind]


def _variable(name: tuple[str, int], low: int, high: int) -> Term:
    """With no value left, the facts contradict each other, and that is found later."""
    return terms.variable(name, low, high) if low < high else constant(low)


def _shows(part: Term, starts: Iterable[Term]) -> bool:
    """Whether an argument is in it other than as the address of a load."""
    seen: dict[Term, None] = {}
    for term in algebra.unseen(part, seen, lambda term: term.kind == "unknown"):
        seen[term] = None
    return not seen.keys().isdisjoint(starts)
