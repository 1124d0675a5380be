"""Each access to global memory, as one lane of one program at one moment sees it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tritonir.dialects import MemoryAccess, access_of, view_of
from tritonir.ir import Function, Operation, Type, Value, bit_width
from tritonir.semantics import terms
from tritonir.semantics.terms import TRUE, ZERO, Term, at_most, less
from tritonir.validation.elements import Element, Index, Scope, loops_around
from tritonir.validation.program import Program, width_of

BUFFER_BYTES = 2**31 - 2
"""The size that Triton gives every buffer descriptor."""
_COORDINATES = ("indices", "coord", "x_offsets", "y_offset")


class Site(NamedTuple):
    """An op, with a variable for the trip of each loop around it."""

    op: Operation
    scope: Scope

    @property
    def trips(self) -> dict[Operation, Term]:
        outer = Site(*self.scope.call).trips if self.scope.call else {}
        return outer | dict(zip(loops_around(self.op), self.scope.trips, strict=True))


class Touch(NamedTuple):
    """The lane reaches `width` bytes at `address` if it `is_active`.

    A buffer op gets there only if `in_range`; its address is the one meant, from the offset as it
    was before being cut to 32 bits. `roots` are the elements from which all this was worked out.
    """

    site: Site
    access: MemoryAccess
    lane: Index
    width: int
    address: Term
    is_active: Term
    in_range: Term
    roots: list[Element]


def sites(*programs: Program) -> Iterator[Site]:
    """Every op in order, a callee's at each call. The trips' variables suit all these programs."""
    return _sites(programs, programs[0].inputs.kernel, None)


def _sites(
    programs: Sequence[Program], function: Function, call: tuple[Operation, Scope] | None
) -> Iterator[Site]:
    scopes: dict[Operation | None, Scope] = {function.op: Scope((), call)}
    for op in function.walk()[1:]:
        scopes[op] = scope = scopes[op.parent]
        yield Site(op, scope)
        if op.name in ("scf.for", "scf.while"):
            most = max(program.loops.most_trips(op, scope) for program in programs)
            name = (programs[0].name, op, scope.calls)
            scopes[op] = scope.inside(terms.variable(name, 0, max(most - 1, 0)))
        elif op.name == "tt.call" and (callee := programs[0].callee(op, scope)):
            yield from _sites(programs, callee, (op, scope))


def touch_at(program: Program, site: Site) -> Touch | None:
    """None for a kind of access that is not followed."""
    access = access_of(site.op)
    assert access is not None
    program.asked()
    is_active, in_range = program.runs(*site), TRUE
    pointee = getattr(access.address.type.scalar, "pointee", None)
    if pointee is None or pointee.shape or "desc" in site.op.operand_names:
        tile = (
            (site.op.results if not access.data else access.data)[0].type
            if site.op.results or access.data
            else None
        )
        lane = program.lanes(tile.shape) if tile else ()
        if tile is None or (found := _in_window(program, site, access, tile, lane)) is None:
            return None
        width, address, is_active = _bytes_of(tile), found[0], is_active & found[1]
    else:
        lane = program.lanes((access.offsets or access.address).type.shape)
        element, width = Element(access.address, lane, site.scope), width_of(access.address)
        address = program.at(element.of(access.address))
        if access.offsets:
            offset = program.at(element.of(before_cutting(access.offsets))) * width
            address += offset
            in_range = at_most(0, offset) & at_most(offset + width, BUFFER_BYTES)
        if access.mask:
            is_active &= program.at(element.of(access.mask))
    return Touch(site, access, lane, width, address, is_active, in_range, program.asked())


def before_cutting(offsets: Value) -> Value:
    source = offsets
    while (
        source.op and view_of(source.op) and source.op.operands[0].type.shape == source.type.shape
    ):
        if source.op.name in ("tt.trans", "tt.gather"):
            break
        source = source.op.operands[0]
    return source.op.operands[0] if source.op and source.op.name == "arith.trunci" else offsets


def _bytes_of(tile: Type) -> int:
    return ((bit_width(tile) or 8) + 7) // 8


def _in_window(
    program: Program, site: Site, access: MemoryAccess, tile: Type, lane: Index
) -> tuple[Term, Term] | None:
    """The lane's address, and whether it lies in the tensor along the axes that are checked."""
    op, scope = site

    def field(name: str, axis: int = 0) -> Term:
        return program.at(Element(access.address, (), scope, (name, axis)))

    rank = field("rank").value
    if rank is None or rank < len(lane) or op.name.startswith("amdg.") or op.operand("offsets"):
        return None
    steps = [*[ZERO] * (rank - len(lane)), *lane]
    named = zip(op.operand_names, op.operands, strict=True)
    for axis, start in enumerate(value for name, value in named if name in _COORDINATES):
        own = program.at(Element(start, lane[:1] if start.type.shape else (), scope))
        steps[axis] = own if start.type.shape else own + steps[axis]
    checked = op.attr("boundaryCheck", ()) if op.name in ("tt.load", "tt.store") else range(rank)
    predicate = op.operand("pred")
    address, tests = field("base"), [program.scalar(predicate, scope)] if predicate else []
    for axis, step in enumerate(steps):
        place = field("start", axis) + step
        address += place * field("stride", axis) * _bytes_of(tile)
        if axis in checked:
            tests += [at_most(0, place), less(place, field("size", axis))]
    return address, terms.all_of(*tests)
