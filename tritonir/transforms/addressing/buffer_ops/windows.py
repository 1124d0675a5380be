"""One descriptor that covers the whole storage of a pointer argument, whatever is read from it.

Let p be the argument, and let the launcher check, for a constant S, that

    bytes_before(p) <= S   and   bytes_after(p) <= BUFFER_BYTES - S.

In a legal launch an active lane's element, of s bytes at address A, lies inside p's storage. So
with the base B = p - S, we have 0 <= A - B and A - B + s <= BUFFER_BYTES. The kernel computes
A = p + s * (o1 + ... + on) modulo 2^64, from the operands of its `tt.addptr` ops, however each of
those came about. The new offset is o = o1 + ... + on + S / s modulo 2^32, so s * o = A - B modulo
2^32. Both sides are below 2^32, so the buffer op reaches A. No index needs a bound.

This needs the base to be p itself, and the offsets never to have been divided by a cast to a wider
pointer. If S is 0 and s is even, `tt.pointer_range` already says all that the second clause would:
the storage has at most BUFFER_BYTES + 1 bytes, and A - p + s is even.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tritonir.analysis.addresses.terms import Term, Uniform
from tritonir.ir import Function, Value
from tritonir.launches.polynomials import Polynomial, Symbol
from tritonir.launches.storage import STORAGE_FIGURES

BUFFER_BYTES = 2**31 - 2
"""What Triton puts in every descriptor, whatever the size of the allocation."""
# Round numbers, so that views of many shapes share one compiled kernel.
_SHIFTS = tuple(eighths << 28 for eighths in (0, 4, 2, 6, 1, 3, 5, 7))


def arguments_at(base: Uniform, function: Function) -> list[Value] | None:
    """The arguments that a base may be equal to. None if it may be anything else."""
    found: dict[Value, None] = {}
    pending: list[Term | None] = [base]
    seen: set[Term] = set()
    while pending:
        term = pending.pop()
        if not isinstance(term, Uniform):
            return None
        if term in seen:
            continue
        seen.add(term)
        if term.merge:
            pending += term.merge.incoming
        elif term.value and term.value.owner is function.body.entry:
            found[term.value] = None
        elif term.name == "arith.select":
            pending += term.operands[1:]
        elif term.name == "tt.bitcast" or (
            term.name == "tt.addptr" and term.operands[1].range.value == 0
        ):
            pending.append(term.operands[0])
        else:
            return None
    return list(found)


def windows(
    arguments: Sequence[Value], is_bounded_by_mark: bool
) -> Iterator[tuple[int, list[Polynomial]]]:
    """Each S in order of preference, with its clauses."""
    for shift in _SHIFTS:
        limits = {"bytes_before": shift}
        if shift or not is_bounded_by_mark:
            limits["bytes_after"] = BUFFER_BYTES - shift
        clauses = [
            -Polynomial.of(Symbol.make(kind, argument.index)) + most
            for argument in arguments
            for kind, most in limits.items()
        ]
        yield shift, clauses


def starts_near(argument: Value) -> Polynomial:
    return -Polynomial.of(Symbol.make("bytes_before", argument.index)) + 2**30


def is_about_storage(clauses: Sequence[Polynomial]) -> bool:
    return any(symbol.kind in STORAGE_FIGURES for clause in clauses for symbol in clause.inputs())
