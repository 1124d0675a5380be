"""Writes what a loop carries in terms of its trip. Each form follows by induction on the trip.

A value to which each trip adds the same is `first + trip * step`. Where the step varies, only the
total of the steps is still carried. So a tensor of pointers and the scalar base that replaces it
come down to the same carried total.
"""

from __future__ import annotations

from math import gcd

from tritonir.ir import IntType, MemDescType, PointerType, bit_width
from tritonir.semantics import terms
from tritonir.semantics.terms import ZERO, Term, combine, constant, equal, summands
from tritonir.validation.proofs.logic import algebra
from tritonir.validation.proofs.logic.algebra import substituted
from tritonir.validation.proofs.model.steps import Carried, Loop, Symbol, is_lane, lanes


def solve(loop: Loop) -> None:
    """Fills `forms` and `carried` from the loop's `arguments`."""
    pending = dict(loop.arguments)
    while pending:
        each = [
            (s, it._replace(following=expanded(it.following, loop))) for s, it in pending.items()
        ]
        for may_carry, rule in ((False, _added), (False, _delayed), (True, _added), (True, _kept)):
            ready = (
                (symbol, it)
                for symbol, it in each
                if may_carry or not _mentions(it.following, pending.keys() - {symbol})
            )
            if rule is _kept:  # Those that need only each other may follow from these.
                ready = (
                    pair
                    for pair in sorted(each, key=lambda p: not _mentions(p[1].following, {p[0]}))
                )
            found = next(((s, form) for s, it in ready if (form := rule(loop, it))), None)
            if found:
                loop.forms[found[0]] = found[1]
                del pending[found[0]]
                break


def expanded(root: Term, loop: Loop) -> Term:
    """With the forms that are known in place of the body's arguments."""
    found = {
        leaf: substituted(loop.forms[leaf.data], _places(leaf, loop))
        for leaf in root.leaves
        if isinstance(leaf.data, Symbol) and leaf.data in loop.forms
    }
    return substituted(root, found)


def _places(leaf: Term, loop: Loop) -> dict[Term, Term]:
    places = (expanded(part, loop) for part in leaf.parts)
    return dict(zip(lanes(leaf.data.shape), places, strict=True))


def _mentions(term: Term, symbols: set[Symbol]) -> bool:
    return any(leaf.data in symbols for leaf in term.leaves)


def _kept(loop: Loop, argument: Carried) -> Term:
    carried = argument._replace(symbol=Symbol(argument.symbol.shape, argument.symbol.limits))
    loop.carried.append(carried)
    return carried.on(loop.trip)


def _delayed(loop: Loop, argument: Carried) -> Term | None:
    """A pipelined loop hands on what it worked out for the next trip."""
    if not loop.is_closed(argument.following):
        return None
    earlier = substituted(argument.following, {loop.trip: loop.trip - 1})
    if substituted(earlier, {loop.trip: ZERO}) is argument.first:
        return earlier
    return terms.choose(equal(loop.trip, 0), argument.first, earlier)


def _added(loop: Loop, argument: Carried) -> Term | None:
    type_, own = argument.value.type.scalar, argument.symbol.element
    if argument.following is own:
        return argument.first
    bits = bit_width(type_) or 64
    is_number = isinstance(type_, IntType | PointerType) and bits > 1
    if not is_number or isinstance(argument.value.type, MemDescType):
        return None
    step = algebra.congruent(argument.following, 1 << bits) - own
    if _mentions(step, {argument.symbol}):
        step = _through_choices(argument.following, own, 1 << bits)
    if _mentions(step, {argument.symbol}):
        return None
    offset, parts = summands(step)
    groups: dict[tuple[bool, bool], list[tuple[Term, int]]] = {}
    for part, factor in parts:
        varies = loop.trip in part.leaves or not loop.is_closed(part)
        groups.setdefault((varies, varies and any(map(is_lane, part.leaves))), []).append(
            (part, factor)
        )
    steady = combine(groups.pop((False, False), ()), offset)
    total = argument.first + algebra.multiply(loop.trip, steady)
    for (_, has_lanes), group in sorted(groups.items()):
        total += _total(loop, argument, combine(group), has_lanes)
    return algebra.wrap(total, bits)


def _through_choices(following: Term, own: Term, modulus: int) -> Term:
    """The step of a value that some trips leave as it is."""
    bare = algebra.congruent(following, modulus)
    offset, parts = summands(bare)
    if len(parts) == 1 and parts[0][0].kind == "choose" and own in parts[0][0].leaves:
        (test, *sides), factor = parts[0][0].parts, parts[0][1]
        steps = (_through_choices(side * factor + offset, own, modulus) for side in sides)
        return terms.choose(test, *steps)
    return bare - own


def _total(loop: Loop, argument: Carried, step: Term, has_lanes: bool) -> Term:
    """Counted in the step's largest unit, so that bytes and elements give one total."""
    unit = _unit(step) or 1
    step = _divided(step, unit)
    limits = min(0, step.low * loop.trip.high), max(0, step.high * loop.trip.high)
    symbol = Symbol(argument.symbol.shape if has_lanes else (), limits)
    now = symbol.at(loop.trip, *lanes(symbol.shape))
    loop.carried.append(Carried(symbol, argument.value, ZERO, now + step, is_total=True))
    return now * unit


def _unit(step: Term) -> int:
    offset, parts = summands(step)
    inner = (n * gcd(*map(_unit, p.parts[1:])) if p.kind == "choose" else n for p, n in parts)
    return gcd(offset, *inner)


def _divided(step: Term, unit: int) -> Term:
    offset, parts = summands(step)
    total = constant(offset // unit)
    for part, factor in parts:
        if factor % unit == 0:
            total += part * (factor // unit)
        else:
            total += terms.choose(
                part.parts[0], *(_divided(s * factor, unit) for s in part.parts[1:])
            )
    return total
