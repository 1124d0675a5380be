"""One element of a value at one moment, and which elements of its operands an op takes it from."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

from tritonir.dialects import view_of
from tritonir.dialects.traits import View
from tritonir.ir import Operation, Value
from tritonir.semantics import terms
from tritonir.semantics.terms import ZERO, Term

Index = tuple[Term, ...]
LOOPS = ("scf.for", "scf.while")
_ELEMENTWISE = frozenset(
    {
        *("tt.addptr", "tt.bitcast", "tt.int_to_ptr", "tt.ptr_to_int", "tt.fp_to_fp", "tt.clampf"),
        *("tt.precise_sqrt", "tt.precise_divf", "tt.approx_divf", "tt.mulhiui"),
        "tt.extern_elementwise",
    }
)


class Scope(NamedTuple):
    """A moment in a program: the trip of each loop around, from 0, and the call that led here."""

    trips: tuple[Term, ...] = ()
    call: tuple[Operation, Scope] | None = None

    def inside(self, trip: Term) -> Scope:
        return Scope((*self.trips, trip), self.call)

    @property
    def outside(self) -> Scope:
        return Scope(self.trips[:-1], self.call)

    @property
    def all_trips(self) -> tuple[Term, ...]:
        return (*self.call[1].all_trips, *self.trips) if self.call else self.trips

    @property
    def calls(self) -> tuple[Operation, ...]:
        return (*self.call[1].calls, self.call[0]) if self.call else ()


class Element(NamedTuple):
    """A descriptor or block pointer has no lane, but a `field` such as `("size", 0)`."""

    value: Value
    lane: Index
    scope: Scope
    field: tuple[str, int] | None = None

    def of(self, value: Value, scope: Scope | None = None) -> Element:
        """The same place in another value."""
        lane = self.lane if value.type.shape else ()
        return Element(value, lane, scope or self.scope, self.field)


def owner_of(value: Value) -> Operation | None:
    """The op that gives a result, or that holds an argument's block."""
    return value.owner if isinstance(value.owner, Operation) else value.owner.parent


def loops_around(op: Operation) -> list[Operation]:
    """Outermost first."""
    return [outer for outer in op.ancestors() if outer.name in LOOPS][::-1]


def is_elementwise(op: Operation) -> bool:
    if op.name == "tt.elementwise_inline_asm":
        return bool(op.attr("packed_element") == 1)
    is_arithmetic = op.name.startswith(("arith.", "math.")) and "scaling" not in op.name
    return is_arithmetic or op.name in _ELEMENTWISE


def with_axis(index: Index, axis: int, place: Term, *, replace: bool) -> Index:
    return (*index[:axis], place, *index[axis + replace :])


def moved_from(element: Element) -> list[tuple[Term, Element]] | None:
    """If its op only moves elements: each that it may be, with the test for that."""
    op, index = element.value.op, element.lane
    if op is None:
        return None
    if op.name == "tt.join":
        is_first = terms.equal(index[-1], 0)
        first, second = (Element(value, index[:-1], element.scope) for value in op.operands)
        return [(is_first, first), (~is_first, second)]
    source = _source_index(op, element.value, index) if view_of(op) else None
    return (
        None if source is None else [(terms.TRUE, Element(op.operands[0], source, element.scope))]
    )


def _source_index(op: Operation, result: Value, index: Index) -> Index | None:
    shape = op.operands[0].type.shape
    if view_of(op) is View.SAME_PLACES:
        return index
    match op.name:
        case "tt.splat" | "tt.broadcast":
            return tuple(ZERO if size == 1 else n for size, n in zip(shape, index, strict=False))
        case "tt.unsplat":
            return (ZERO,) * len(shape)
        case "tt.expand_dims":
            return index[: op.attr("axis")] + index[op.attr("axis") + 1 :]
        case "tt.trans":
            return tuple(index[op.attr("order").index(axis)] for axis in range(len(index)))
        case "tt.split":
            return (*index, terms.constant(result.index))
        case "amdg.extract_slice":
            return tuple(
                n + start for n, start in zip(index, op.attr("static_offsets"), strict=True)
            )
        case "tt.reshape":
            flat = terms.combine(zip(index, _strides(result.type.shape), strict=True))
            steps = zip(_strides(shape), shape, strict=True)
            return tuple(terms.modulo(terms.divide(flat, step), size) for step, size in steps)
    return None


def _strides(shape: tuple[int, ...]) -> list[int]:
    return [prod(shape[axis + 1 :]) for axis in range(len(shape))]
