"""What must be true where an op runs: that it is defined, and that its hints hold."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from math import gcd

from tritonir.analysis.integers.facts import HINTS
from tritonir.ir import IntType, Operation, PointerType, Type, Value, bit_width
from tritonir.layouts import LayoutError, layout_of
from tritonir.semantics import terms
from tritonir.semantics.integers import SHIFTS
from tritonir.semantics.symbolic import exact_term
from tritonir.semantics.terms import ZERO, Term, at_most, equal
from tritonir.validation.program import width_of
from tritonir.validation.proofs.logic.algebra import implies, substituted
from tritonir.validation.proofs.model.steps import Claim, Grounds, NotModelled, lanes, shape_of

BY_ZERO = "it may divide by zero"
_SIGNED = ("arith.divsi", "arith.remsi", "arith.ceildivsi", "arith.floordivsi")
_DIVISIONS = (*_SIGNED, "arith.divui", "arith.remui", "arith.ceildivui")


def is_short(amount: Term, bits: int) -> Term:
    return at_most(0, amount) & at_most(amount, bits - 1)


def of_arithmetic(op: Operation, operands: Sequence[Term]) -> Iterator[tuple[Term, Grounds, str]]:
    """For an integer op."""
    bits, half = bit_width(op.operands[0].type) or 64, 1 << (bit_width(op.result.type) or 64) - 1
    if op.name in _DIVISIONS:
        yield ~equal(operands[1], 0), Grounds.LEGAL, BY_ZERO
    if op.name in _SIGNED:
        overflows = equal(operands[0], -half) & equal(operands[1], -1)
        yield ~overflows, Grounds.DEFINED, "it may divide the least integer by -1"
    if op.name in SHIFTS:
        yield is_short(operands[1], bits), Grounds.DEFINED, "it may shift by the width or more"
    flags = op.attr("overflowFlags", "")
    if bits == 1 and ("w" in flags or op.attr("isExact")):
        raise NotModelled(op, "its flags are not modelled on i1")
    if "nsw" in flags:
        exact = exact_term(op.name, operands, bits)
        fits = at_most(-half, exact) & at_most(exact, half - 1)
        yield fits, Grounds.DEFINED, "it is marked nsw, and may overflow"
    if "nuw" in flags:
        unsigned = [terms.as_unsigned(operand, bits) for operand in operands]
        exact = exact_term(op.name, unsigned, bits)
        fits = at_most(0, exact) & at_most(exact, 2 * half - 1)
        yield fits, Grounds.DEFINED, "it is marked nuw, and may overflow"
    if op.attr("nonNeg"):
        is_natural = ~operands[0] if bits == 1 else at_most(0, operands[0])
        yield is_natural, Grounds.DEFINED, "it is marked nneg, and its operand may be negative"
    if op.attr("isExact"):
        if op.name in SHIFTS:
            again = exact_term(
                "arith.shli", [exact_term("arith.shrsi", operands, bits), operands[1]], bits
            )
            rest = operands[0] - again
        else:
            rest = exact_term(op.name.replace("div", "rem"), operands, bits)
        yield equal(rest, 0), Grounds.DEFINED, "it is marked exact, and may leave a remainder"


def of_hints(
    op: Operation,
    guard: Term,
    value: Value,
    term: Term,
    hints: Callable[[str], object],
    inferred_run: Callable[[int], int],
) -> Iterator[Claim]:
    """`tt.divisibility` speaks of the first element of each run that Triton takes to count up."""
    shape = shape_of(value.type)
    is_number = isinstance(value.type.scalar, IntType | PointerType)
    if shape and not is_number and hints("tt.constancy") is None:
        return
    unit = width_of(value) if isinstance(value.type.scalar, PointerType) else 1
    amounts = {name: _per_axis(op, hints(name), len(shape) or 1) for name in HINTS}
    for axis, size in enumerate(shape or (1,)):
        rising, divisor, equal_run = (amounts[name][axis] for name in HINTS)

        def claim(name: str, amount: int, run: int, test: Term, axis: int = axis) -> Claim:
            fault = f"its hint {name} = {amount} may be false"
            return Claim(op, guard, test, Grounds.HINT, fault, shape, axis, run)

        if (run := min(rising, size)) > 1:
            found = claim("tt.contiguity", rising, run, steps_by(term, shape, axis, run, unit))
            if hints("tt.divisibility") is not None and _only_addresses(value):
                short = gcd(run, divisor)
                test = steps_by(term, shape, axis, short, unit)
                found.enough = claim("tt.contiguity", rising, short, test)
            yield found
        if (run := min(equal_run, size)) > 1:
            yield claim("tt.constancy", equal_run, run, steps_by(term, shape, axis, run, 0))
        if divisor > 1:
            run = (
                min(size, rising if hints("tt.contiguity") else inferred_run(axis)) if shape else 1
            )
            test = equal(terms.modulo(_at_start(term, shape, axis, run), divisor), 0)
            yield claim("tt.divisibility", divisor, run, test)


def of_vectors(
    op: Operation, guard: Term, places: Value, term: Term, mask: Term
) -> Iterator[Claim]:
    """An access with a `contiguity` moves that many elements from the first one's address."""
    run, shape = op.attr("contiguity", 1), shape_of(places.type)
    if run <= 1:
        return
    axis = _fastest_axis(places.type, run)
    if axis is None:
        raise NotModelled(op, "its `contiguity` is not modelled for this layout")
    run, unit = min(run, shape[axis]), 1 if op.operand("offsets") else width_of(places)
    test = implies(mask, steps_by(term, shape, axis, run, unit))
    if op.operand("dest") or not op.operand("offsets"):  # Only a copy ignores its mask's runs.
        test &= steps_by(mask, shape, axis, run, 0)
    fault = f"its contiguity = {run} may be false"
    yield Claim(op, guard, test, Grounds.HINT, fault, shape, axis, run)


def steps_by(term: Term, shape: tuple[int, ...], axis: int, run: int, step: int) -> Term:
    place = terms.modulo(lanes(shape)[axis], run)
    return equal(term, _at_start(term, shape, axis, run) + place * step)


def _at_start(term: Term, shape: tuple[int, ...], axis: int, run: int) -> Term:
    lane = lanes(shape)[axis] if shape else ZERO
    return substituted(term, {lane: terms.divide(lane, run) * run}) if run > 1 else term


def _fastest_axis(type_: Type, run: int) -> int | None:
    """The axis along which a thread's first `run` elements lie in a row."""
    try:
        layout = layout_of(type_)
        steps = layout.to_linear(type_.shape).bases.get("register", ()) if layout else ()
    except LayoutError:
        return None
    steps = tuple(step for step in steps[: run.bit_length() - 1] if any(step))
    for axis in range(len(type_.shape)):
        if all(sum(step) == step[axis] == 1 << bit for bit, step in enumerate(steps)):
            return axis if steps or type_.shape[axis] == max(type_.shape) else None
    return None


def _per_axis(op: Operation, hint: object, rank: int) -> tuple[int, ...]:
    amounts = hint if isinstance(hint, tuple) else (1 if hint is None else hint,)
    amounts = amounts * rank if len(amounts) == 1 else amounts
    if len(amounts) < rank or not all(isinstance(amount, int) for amount in amounts):
        raise NotModelled(op, "its hint does not have a whole number for each axis")
    return amounts


def _only_addresses(value: Value) -> bool:
    return all(user.name in ("tt.addptr", "arith.cmpi") for user in value.users)
