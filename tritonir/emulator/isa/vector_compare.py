"""Vector comparisons. `v_cmp` writes a lane mask, and `v_cmpx` makes it EXEC as well."""

from __future__ import annotations

import operator
from functools import partial

import numpy as np

from tritonir.emulator.isa import floats
from tritonir.emulator.isa.alu import Function, alu
from tritonir.launches.dtypes import Array

_ORDERED: dict[str, Function] = {
    "f": lambda a, b: np.zeros((1, 1), np.bool_),
    "lt": operator.lt,
    "eq": operator.eq,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}


def _negated(function: Function) -> Function:
    return lambda a, b: ~function(a, b)


def _less_or_greater(a: Array, b: Array) -> Array:
    return (a < b) | (a > b)


def _is_of_class(bits: Array, classes: Array) -> Array:
    """Bits 0 to 9: signalling and quiet NaN, then from -infinity through -0 and +0 to +infinity."""
    value = bits.view(f"f{bits.itemsize}")
    magnitude = np.select([np.isinf(value), floats.is_denormal(value), value == 0], [3, 1, 0], 2)
    number_class = np.where(np.signbit(value), 5 - magnitude, 6 + magnitude)
    actual = np.where(np.isnan(value), 1 - floats.is_signalling(value), number_class)
    matches: Array = (classes >> actual) & 1 == 1
    return matches


_INTEGER = {**_ORDERED, "ne": operator.ne, "t": _negated(_ORDERED["f"])}
_FLOAT = {
    **_ORDERED,
    **{f"n{name}": _negated(test) for name, test in _ORDERED.items() if name != "f"},
    "lg": _less_or_greater,
    "nlg": _negated(_less_or_greater),
    "o": lambda a, b: (a == a) & (b == b),
    "u": lambda a, b: (a != a) | (b != b),
    "tru": _INTEGER["t"],
}


def _twice(function: Function, a: Array, b: Array) -> tuple[Array, Array]:
    result = function(a, b)
    return result, result


def _define(name: str, sources: str, function: Function) -> None:
    alu(f"v_cmp_{name}", f"{sources} -> mask", function)
    alu(f"v_cmpx_{name}", f"{sources} -> mask mask@exec", partial(_twice, function))


for _bits in (16, 32, 64):
    for _kind, _tests in (("u", _INTEGER), ("i", _INTEGER), ("f", _FLOAT)):
        _type = f"{_kind}{_bits}"
        for _name, _test in _tests.items():
            _define(f"{_name}_{_type}", f"{_type} {_type}", _test)
    # The value is read as bits, since no mode flushes a denormal before it is classified.
    _define(f"class_f{_bits}", f"u{_bits} u32", _is_of_class)
