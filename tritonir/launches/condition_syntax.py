"""Reads a condition written as a Python expression. Nothing in it is executed."""

from __future__ import annotations

import ast
import re

from tritonir.ir import Function
from tritonir.launches import polynomials
from tritonir.launches.argument_names import ArgumentNames, as_python
from tritonir.launches.polynomials import POINTER_KINDS, Polynomial, Symbol, any_launch

_LONGEST_TEXT = 100_000
_LARGEST_EXPRESSION = 20_000
_LARGEST_NUMBER = 2**128
_LARGEST_EXPONENT = 64


def parse_clauses(text: str, function: Function, by_position: bool = False) -> list[Polynomial]:
    """Polynomials that are all at least zero when the text is true. Raises ValueError.

    Arguments go by source name, or as `arg0` and so on, which alone counts if `by_position`.
    """
    if len(text) > _LONGEST_TEXT:
        raise ValueError(f"it is longer than {_LONGEST_TEXT} characters")
    names = ArgumentNames(function, by_position)
    # An SSA name may come with its sigil, which differs from a remainder by what precedes it.
    plain = re.sub(r"(^|[-+*/<>=(,]\s*|\band\s+)%(?=[A-Za-z_])", r"\1", text.strip())
    plain = re.sub(r"\b[^\W\d]\w*(?:\.\w+)+", lambda name: as_python(name[0]), plain)
    try:
        pointers = ArgumentNames(function, by_position, pointers=True)
        return _Reader(names, pointers).clauses(ast.parse(plain, mode="eval").body)
    except SyntaxError as error:
        raise ValueError(
            f"{error.msg} at column {error.offset or len(text)}{names.unreadable_in(text)}"
        ) from None
    except (RecursionError, MemoryError):
        raise ValueError("it is nested too deeply") from None


def _refusal(node: ast.expr, expected: str) -> ValueError:
    return ValueError(f"expected {expected} at column {node.col_offset + 1}")


def _callee(call: ast.Call) -> str | None:
    """`f` for `f(...)` and `tl.f(...)`."""
    return getattr(call.func, "attr", None) or getattr(call.func, "id", None)


class _Reader:
    def __init__(self, names: ArgumentNames, pointers: ArgumentNames) -> None:
        self._names, self._pointers = names, pointers

    def clauses(self, node: ast.expr) -> list[Polynomial]:
        match node:
            case ast.BoolOp(op=ast.And(), values=parts):
                return [clause for part in parts for clause in self.clauses(part)]
            case ast.Call(args=[inner]) if _callee(node) == "assume":
                return self.clauses(inner)
            case ast.Compare(ast.BinOp(op=ast.Mod()) as remainder, [ast.Eq()], [ast.Constant(0)]):
                return [-self._number(remainder)]  # A remainder is never negative.
            case ast.Compare(left=first, ops=operators, comparators=rest):
                sides = [self._number(side) for side in (first, *rest)]
                return [
                    clause
                    for operator, left, right in zip(operators, sides, sides[1:], strict=False)
                    for clause in self._compared(node, operator, left - right)
                    if not (clause.as_symbol and clause.as_symbol.kind in POINTER_KINDS)
                ]
        raise _refusal(node, "a comparison such as `stride >= 0`, or several joined by `and`,")

    @staticmethod
    def _compared(node: ast.expr, operator: ast.cmpop, excess: Polynomial) -> list[Polynomial]:
        by_operator = {
            ast.GtE: [excess],
            ast.Gt: [excess - 1],
            ast.LtE: [-excess],
            ast.Lt: [-excess - 1],
            ast.Eq: [excess, -excess],
        }
        if type(operator) not in by_operator:
            raise _refusal(node, "one of <, <=, ==, >= and >")
        return by_operator[type(operator)]

    def _number(self, node: ast.expr) -> Polynomial:
        found = self._unchecked_number(node)
        too_large = any(abs(scale) > _LARGEST_NUMBER for scale in found.terms.values())
        if too_large or found.size > _LARGEST_EXPRESSION:
            raise _refusal(node, "a smaller expression")
        return found

    def _unchecked_number(self, node: ast.expr) -> Polynomial:
        match node:
            case ast.Constant(value=int(value)):
                return Polynomial.of(int(value))
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -self._number(operand)
            case ast.BinOp(left=left, right=right):
                return _arithmetic(node, self._number(left), self._number(right))
            case ast.Subscript(value=ast.Name(id="grid"), slice=axis):
                if (text := ast.unparse(node)) in self._names:
                    own = self._names.in_condition(self._names.index_of(text))
                    raise ValueError(
                        f"'{text}' is ambiguous: it is an argument too; write {own} for that,"
                        f" or num_programs({ast.unparse(axis)}) for the launch's grid"
                    )
                return self._last_program(axis) + 1
            case ast.Name() | ast.Attribute() | ast.Subscript() | ast.Call(func=ast.Name(id="arg")):
                return self._argument(node)
            case ast.Call(func=ast.Name(id=kind), args=[pointer]) if kind in POINTER_KINDS:
                return Polynomial.of(
                    Symbol.make(kind, self._pointers.index_of(ast.unparse(pointer)))
                )
            case ast.Call(args=[left, right]) if _callee(node) in ("min", "max"):
                choose = polynomials.minimum if _callee(node) == "min" else polynomials.maximum
                return choose(self._number(left), self._number(right))
            case ast.Call(args=[axis]) | ast.Call(keywords=[ast.keyword(value=axis)]):
                # What holds for every program holds for the last.
                if _callee(node) in ("program_id", "num_programs"):
                    return self._last_program(axis) + int(_callee(node) == "num_programs")
        raise _refusal(node, "an integer, an argument, grid[axis] or program_id(axis)")

    def _last_program(self, axis: ast.expr) -> Polynomial:
        number = self._number(axis).constant
        if number is None or not 0 <= number < len(polynomials.GRID_AXES):
            raise _refusal(axis, "axis 0, 1 or 2")
        return polynomials.last_program(number)

    def _argument(self, node: ast.expr) -> Polynomial:
        return polynomials.argument(self._names.index_of(ast.unparse(node)))


def _arithmetic(node: ast.BinOp, left: Polynomial, right: Polynomial) -> Polynomial:
    match node.op:
        case ast.Add():
            return left + right
        case ast.Sub():
            return left - right
        case ast.Mult() if len(left.terms) * len(right.terms) <= _LARGEST_EXPRESSION:
            return left * right
        case ast.FloorDiv() | ast.Mod():
            if right.interval(any_launch)[0] < 1:
                raise _refusal(node.right, "a divisor that is always positive, such as max(n, 1),")
            quotient = polynomials.floor_divide(left, right)
            return quotient if isinstance(node.op, ast.FloorDiv) else left - quotient * right
        case ast.LShift() | ast.Pow():
            base, exponent = left.constant, right.constant
            if base is None or exponent is None or not 0 <= exponent <= _LARGEST_EXPONENT:
                raise _refusal(node, f"constants, with an exponent up to {_LARGEST_EXPONENT},")
            is_shift = isinstance(node.op, ast.LShift)
            return Polynomial.of(base << exponent if is_shift else base**exponent)
    raise _refusal(node, "one of +, -, *, //, %, << and **")
