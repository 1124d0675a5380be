"""A program as its author means it: integers of under 64 bits grow instead of wrapping."""

from __future__ import annotations

from itertools import repeat

from tritonir.dialects import view_of
from tritonir.ir import Operation, Value, bit_width
from tritonir.rewrite import constant_value
from tritonir.semantics import terms
from tritonir.semantics.symbolic import EXACT, exact_term
from tritonir.semantics.terms import Term
from tritonir.validation.elements import Element
from tritonir.validation.program import Program

_GROWING = ("arith.addi", "arith.subi", "arith.muli", "arith.shli")
WRAPPING = (*_GROWING, "arith.trunci")
_WIDENING = ("arith.extsi", "arith.extui")
_SHIFTS_RIGHT = ("arith.shrsi", "arith.shrui")
# The multipliers of hashes are odd, and at least this large.
_SMALLEST_HASH_FACTOR = 1 << 20


class Unbounded(Program):
    """Where no op can wrap, its terms are the very ones of `actual`. Loaded values always are.

    Code that plays with bits wraps on purpose, and here too. So does a hash, once it is cut down to
    an index: what is only multiplied and added on its way to an address is no hash.
    """

    def __init__(self, actual: Program) -> None:
        super().__init__(actual.module, actual.inputs, actual.name)
        self.actual = actual
        self._scrambled: dict[Value, bool] = {}

    def cut(self, term: Term, bits: int) -> Term:
        return term if bits < 64 else terms.wrap(term, bits)

    def loaded(self, op: Operation, element: Element) -> Term:
        return self.actual.at(element)

    def computed(self, op: Operation, element: Element) -> Term | None:
        if (op.name in EXACT or op.name == "arith.cmpi") and self.wraps_on_purpose(op):
            return self.actual.at(element)
        return super().computed(op, element)

    def applied(self, op: Operation, operands: list[Term], element: Element) -> Term:
        bits = bit_width(op.operands[0].type) or 64
        if op.name == "arith.extui" and bits > 1 and operands[0].high >> bits > 0:
            usual = self.actual.at(element)
            return terms.choose(terms.at_most(1 << bits, operands[0]), operands[0], usual)
        if op.name in EXACT and bits > 1 and 1 < (bit_width(op.result.type) or 64) < 64:
            return exact_term(op.name, operands, bits)
        if op.name in EXACT or op.name in ("arith.cmpi", "tt.addptr", "tt.int_to_ptr"):
            return super().applied(op, operands, element)
        is_pointer = hasattr(op.operands[0].type.scalar, "pointee")
        return super().applied(op, operands, element) if is_pointer else self.actual.at(element)

    def wraps_on_purpose(self, op: Operation) -> bool:
        """Whether the op means its operands as they are, and not as they would have been."""
        source, bits = op.operands[0], bit_width(op.result.type) or 64
        if op.name == "arith.cmpi":
            return any(map(self._is_scrambled, op.operands))
        if op.name not in EXACT or op.name in (*_GROWING, *_WIDENING):
            return False
        if op.name == "arith.trunci":
            is_unpacked = any(user.name in _SHIFTS_RIGHT for user in source.users)
            return bits < 16 or is_unpacked or self._is_scrambled(source)
        if op.name == "arith.shrsi" and source.op and source.op.name == "arith.shli":
            return True
        is_on_bits = EXACT[op.name][1] or op.name in ("arith.xori", "math.absi")
        return bits > 1 and (is_on_bits or any(map(self._is_scrambled, op.operands)))

    def _is_scrambled(self, value: Value) -> bool:
        """Whether it is a step of a hash or of a random number generator."""
        if value not in self._scrambled:
            self._scrambled[value] = False
            op, channel, found = value.op, self.flow.channel(value), False
            if channel:
                found = any(map(self._is_scrambled, channel.incoming))
                found |= channel.cyclic and any(map(_multiplies, channel.incoming, repeat(value)))
            elif op and (op.name in (*_GROWING, *_WIDENING) or view_of(op)):
                found = any(map(self._is_scrambled, op.operands))
            if op and op.name == "arith.muli":
                factors = filter(None, map(constant_value, op.operands))
                found |= any(n % 2 == 1 and abs(n) > _SMALLEST_HASH_FACTOR for n in factors)
            is_mixed = bool(op and op.name in ("arith.xori", "tt.mulhiui"))
            self._scrambled[value] = found or (is_mixed and bit_width(value.type) != 1)
        return self._scrambled[value]


def _multiplies(following: Value, own: Value) -> bool:
    """As in `h = h * 31 + c`."""
    adds = following.op.operands if following.op and following.op.name == "arith.addi" else ()
    return any(v.op and v.op.name == "arith.muli" and own in v.op.operands for v in adds)
