"""Recognises a division that is done by a multiply and a shift.

The solver cannot find that identity inside a kernel's arithmetic. The tests prove it once, for all
32-bit operands, of the very terms that `identities` gives.
"""

from __future__ import annotations

from tritonir.semantics import terms
from tritonir.semantics.symbolic import comparison_term, result_term
from tritonir.semantics.terms import TRUE, Term, constant

BITS = 32


def high_half(a: Term, b: Term, bits: int) -> Term:
    a, b = (terms.as_unsigned(operand, bits) for operand in (a, b))
    return terms.wrap(terms.divide(a * b, 1 << bits), bits)


def _op(name: str, a: Term, b: Term) -> Term:
    return result_term(f"arith.{name}", (a, b), BITS, BITS)


def reciprocal_of(divisor: Term) -> Term:
    return _op("divui", constant(-1), _op("maxui", divisor, TRUE))


def identities(numerator: Term, divisor: Term, estimate: Term) -> dict[Term, Term]:
    """Each key is equal to its value, if the estimate is the quotient or one less."""
    rest = _op("subi", numerator, _op("muli", estimate, divisor))
    is_short = result_term("arith.extui", [comparison_term("uge", rest, divisor, BITS)], 1, BITS)
    quotient, remainder = _op("divui", numerator, divisor), _op("remui", numerator, divisor)
    return {
        _op("addi", estimate, is_short): quotient,
        _op("minui", rest, _op("subi", rest, divisor)): remainder,
        _op("subi", numerator, _op("muli", quotient, divisor)): remainder,
    }


class Divisions:
    """Is shown each 32-bit op of a kernel in turn."""

    def __init__(self) -> None:
        self._divisors: dict[Term, Term] = {}
        self._known: dict[Term, tuple[Term, Term]] = {}

    def note(self, name: str, operands: list[Term]) -> None:
        if name == "arith.maxui" and operands[1] is TRUE:
            self._divisors[reciprocal_of(operands[0])] = operands[0]
        if name == "tt.mulhiui" and (divisor := self._divisors.get(operands[1])) is not None:
            found = identities(
                operands[0], divisor, high_half(operands[0], operands[1], BITS)
            ).items()
            self._known.update({long: (short, divisor) for long, short in found if long.parts})

    def __bool__(self) -> bool:
        return bool(self._known)

    def find(self, result: Term) -> tuple[Term, Term] | None:
        """What the result comes to, and the divisor that must not be zero for that."""
        return self._known.get(result)
