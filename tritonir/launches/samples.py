"""A launch as plain numbers, which is all that a condition can see of it."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from tritonir.launches.conditions import address_of
from tritonir.launches.polynomials import Polynomial, Symbol

if TYPE_CHECKING:
    from tritonir.ir import Function
    from tritonir.launches.launch import Launch


class Sample(NamedTuple):
    """Each argument as the kernel reads it: a signed integer, an address, or 0 for a float."""

    arguments: tuple[int, ...]
    grid: tuple[int, ...]

    @classmethod
    def of(cls, launch: Launch, kernel: Function) -> Sample:
        given = launch.bind(kernel).arguments
        return cls(tuple(0 if isinstance(a, float) else address_of(a) for a in given), launch.grid)

    def evaluate(self, polynomial: Polynomial) -> int:
        return polynomial.evaluate(self._value_of)

    def _value_of(self, symbol: Symbol) -> int:
        if symbol.kind == "last_program":
            return self.grid[symbol.number] - 1
        return self.arguments[symbol.number]
