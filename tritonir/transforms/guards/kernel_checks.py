"""Builds the IR that tests clauses on the launch from inside the kernel."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce

from tritonir.analysis.integers.ranges import MOST_PROGRAMS, integer_bits
from tritonir.ir import Function, Value, i1, i32, i64
from tritonir.launches.polynomials import GRID_AXES, Interval, Polynomial, Symbol, any_launch
from tritonir.rewrite import Builder
from tritonir.semantics.ranges import signed_limits

_I64 = signed_limits(64)
_SAFE_FACTOR = 2**31 - 1
_SAFE_SUMMAND = 2**62 - 1

_Number = tuple[Value, Interval]


class KernelChecks:
    """Builds ops that test clauses, which are about exact numbers, in the kernel's 64 bits.

    Where a step could overflow, a test that its operands are small enough is added to `in_range`.
    A clause's answer means something only when all of those pass.
    """

    def __init__(self, function: Function, build: Builder) -> None:
        self._function = function
        self._build = build
        self._symbols: dict[Symbol, _Number] = {}
        self._constants: dict[int, Value] = {}
        self.in_range: list[Value] = []

    def all_of(self, tests: Iterable[Value]) -> Value:
        first, *others = list(tests) or [self._build.constant(1, i1)]
        return reduce(lambda a, b: self._build.binary("arith.andi", a, b), others, first)

    def holds(self, clause: Polynomial) -> Value:
        """Whether `clause >= 0`."""
        variable, limit, predicate = clause - clause.constant_term, -clause.constant_term, "sge"
        if all(scale < 0 for scale in variable.terms.values()):
            variable, limit, predicate = -variable, -limit, "sle"
        value, (low, high) = self._polynomial(variable)
        if not low <= limit <= high:
            return self._build.constant((limit < low) == (predicate == "sge"), i1)
        if value.op and value.op.name == "arith.extsi":
            value = value.op.operands[0]
            return self._build.compare(predicate, value, self._build.constant(limit, value.type))
        return self._build.compare(predicate, value, self._constant(limit)[0])

    def _constant(self, number: int) -> _Number:
        if not _I64[0] <= number <= _I64[1]:
            self.in_range.append(self._build.constant(0, i1))
            number = 0
        if number not in self._constants:
            self._constants[number] = self._build.constant(number, i64)
        return self._constants[number], (number, number)

    def _polynomial(self, polynomial: Polynomial) -> _Number:
        summands = []
        for product, scale in sorted(polynomial.terms.items()):
            factors = [self._symbol(symbol) for symbol in product]
            factors += [self._constant(scale)] if scale != 1 or not product else []
            summands.append(reduce(self._multiply, factors))
        return reduce(self._add, summands) if summands else self._constant(0)

    def _symbol(self, symbol: Symbol) -> _Number:
        if symbol not in self._symbols:
            self._symbols[symbol] = (
                self._operation(symbol) if symbol.operands else self._input(symbol)
            )
        return self._symbols[symbol]

    def _input(self, symbol: Symbol) -> _Number:
        build = self._build
        if symbol.kind == "argument":
            value = self._function.arguments[symbol.number]
            limits = signed_limits(integer_bits(value))
        elif symbol.kind == "address":
            value = build.value("tt.ptr_to_int", i64, self._function.arguments[symbol.number])
            limits = any_launch(symbol)
        else:
            count = build.value("tt.get_num_programs", i32, axis=GRID_AXES[symbol.number])
            value = build.binary("arith.subi", count, build.constant(1, i32))
            limits = (0, MOST_PROGRAMS - 1)
        return value if value.type is i64 else build.cast("arith.extsi", value, i64), limits

    def _operation(self, symbol: Symbol) -> _Number:
        left, right = map(self._polynomial, symbol.operands)
        if symbol.kind == "//":
            return self._floor_divide(left, right)
        choose = min if symbol.kind == "min" else max
        value = self._build.binary(f"arith.{symbol.kind}si", left[0], right[0])
        return value, (choose(left[1][0], right[1][0]), choose(left[1][1], right[1][1]))

    def _floor_divide(self, numerator: _Number, divisor: _Number) -> _Number:
        build, (value, (low, high)), by = self._build, numerator, divisor[0]
        if self.in_range and not 0 < divisor[1][0] == divisor[1][1]:
            by = build.binary("arith.maxsi", by, self._constant(1)[0])  # It may be garbage.
        quotient = build.binary("arith.divsi", value, by)
        if low < 0:
            rounded_up = build.compare("sgt", build.binary("arith.muli", quotient, by), value)
            quotient = build.binary(
                "arith.subi", quotient, build.cast("arith.extui", rounded_up, i64)
            )
        least = max(divisor[1][0], 1)
        return quotient, (min(low // least, 0), max(high // least, 0))

    def _add(self, a: _Number, b: _Number) -> _Number:
        if not _fits((a[1][0] + b[1][0], a[1][1] + b[1][1])):
            a, b = self._limited(a, _SAFE_SUMMAND), self._limited(b, _SAFE_SUMMAND)
        return self._build.binary("arith.addi", a[0], b[0]), (a[1][0] + b[1][0], a[1][1] + b[1][1])

    def _multiply(self, a: _Number, b: _Number) -> _Number:
        if not _fits(_product(a[1], b[1])):
            a, b = sorted((a, b), key=_magnitude)
            a = self._limited(a, _SAFE_FACTOR + 1)
            b = self._limited(b, _I64[1] // _magnitude(a))
        return self._build.binary("arith.muli", a[0], b[0]), _product(a[1], b[1])

    def _limited(self, number: _Number, most: int) -> _Number:
        value, (low, high) = number
        if low < -most:
            self.in_range.append(self._build.compare("sge", value, self._constant(-most)[0]))
        if high > most:
            self.in_range.append(self._build.compare("sle", value, self._constant(most)[0]))
        return value, (min(max(low, -most), most), max(min(high, most), -most))


def _magnitude(number: _Number) -> int:
    return max(-number[1][0], number[1][1], 1)


def _product(a: Interval, b: Interval) -> Interval:
    corners = [x * y for x in a for y in b]
    return min(corners), max(corners)


def _fits(interval: Interval) -> bool:
    return _I64[0] <= interval[0] and interval[1] <= _I64[1]
