"""What each instruction computes. An approximate one gives the correctly rounded result."""

from __future__ import annotations

import operator
from collections.abc import Callable, Set
from functools import reduce
from typing import NamedTuple

import numpy as np

from tritonir.interpreter.ptx.numbers import ROUNDINGS, Type
from tritonir.interpreter.ptx.reader import Instruction, UnknownAssembly
from tritonir.launches.dtypes import Array

Function = Callable[..., Array]
_U32, _PREDICATE = Type("u32"), Type("pred")
_FLOAT_FLAGS = frozenset({*ROUNDINGS, "ftz", "sat", "satfinite", "relu", "approx", "full"})
_TO_INTEGER = {f"{mode}i": function for mode, function in ROUNDINGS.items()}


class Form(NamedTuple):
    """`function` goes from numbers of the `sources` to those of the `result`."""

    result: Type
    sources: tuple[Type, ...]
    function: Function
    flags: Set[str] = frozenset()
    """Those that it honours. Any other is refused."""


def _sum(a: Array, b: Array) -> Array:
    """An inexact sum is made odd, so that rounding it to a narrower type rounds only once."""
    total = a + b
    error = (a - (total - (total - a))) + (b - (total - a))
    needs_nudge = (np.abs(error) > 0) & (total.view(np.int64) & 1 == 0)
    return np.where(needs_nudge, np.nextafter(total, np.copysign(np.inf, error)), total)


def _extreme(name: str, flags: Set[str]) -> Function:
    def pick(a: Array, b: Array) -> Array:
        x, y = (np.abs(a), np.abs(b)) if "abs" in flags else (a, b)
        is_less = (x < y) | ((x == y) & np.signbit(x))
        picked = np.where(np.isnan(y) | (~np.isnan(x) & (is_less == (name == "min"))), x, y)
        if "xorsign" in flags:
            picked = np.where(np.signbit(a) ^ np.signbit(b), -picked, picked)
        return np.where(np.isnan(a) | np.isnan(b), np.nan, picked) if "NaN" in flags else picked

    return pick


_UNARY_FLOAT: dict[str, Function] = {
    "abs": np.abs,
    "neg": np.negative,
    "sqrt": np.sqrt,
    "rcp": np.reciprocal,
    "ex2": np.exp2,
    "lg2": np.log2,
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
    "rsqrt": lambda x: 1 / np.sqrt(x),
}


def _float_form(name: str, type_: Type, flags: Set[str]) -> Form:
    is_double = type_.bits == 64
    add: Function = np.add if is_double else _sum
    if name in ("min", "max"):
        return Form(type_, (type_,) * 2, _extreme(name, flags), {"ftz", "NaN", "xorsign", "abs"})
    table: dict[str, tuple[int, Function]] = {
        **{unary: (1, function) for unary, function in _UNARY_FLOAT.items()},
        **dict.fromkeys(("fma", "mad"), (3, lambda a, b, c: add(a * b, c))),
        "add": (2, add),
        "mul": (2, np.multiply),
        "div": (2, np.divide),
        "sub": (2, lambda a, b: add(a, -b)),
        "copysign": (2, lambda sign, x: np.copysign(x, sign)),
    }
    count, function = table[name]
    honoured = {"rn", "approx", "ftz"} if is_double else _FLOAT_FLAGS
    return Form(type_, (type_,) * count, function, honoured)


def _each(function: Callable[..., int]) -> Function:
    """For rare instructions, on Python's integers."""
    on_objects = np.vectorize(lambda *numbers: function(*numbers) % 2**64, [np.uint64])
    return lambda *arrays: on_objects(*(array.astype(object) for array in arrays))


def _lookup(a: Array, b: Array, c: Array, table: Array) -> Array:
    rows = (
        (a if row & 4 else ~a)
        & (b if row & 2 else ~b)
        & (c if row & 1 else ~c)
        & -(table >> row & 1)
        for row in range(8)
    )
    return np.asarray(reduce(operator.or_, rows))


def _permute(a: Array, b: Array, selectors: Array) -> Array:
    def byte(place: int) -> Array:
        selector = selectors >> 4 * place
        chosen = (b << 32 | a) >> 8 * (selector & 7) & 0xFF
        return np.asarray(np.where(selector & 8, (chosen >> 7) * 0xFF, chosen) << 8 * place)

    return reduce(operator.or_, map(byte, range(4)))


def _funnel(flags: Set[str]) -> Function:
    def shift(low: Array, high: Array, amount: Array) -> Array:
        amount = np.minimum(amount, 32) if "clamp" in flags else amount & 31
        shifted: Array = (high << 32 | low) >> (32 - amount if "l" in flags else amount)
        return shifted

    return shift


def _extract(a: Array, start: Array, length: Array) -> Array:
    start, length = (start & 0xFF).astype(a.dtype), (length & 0xFF).astype(a.dtype)
    spare = 64 - np.minimum(length, 64)
    return np.where(length, a >> start << spare >> spare, 0)


def _insert(field: Array, base: Array, start: Array, length: Array) -> Array:
    place = ((np.uint64(1) << (length & 0xFF)) - 1) << (start & 0xFF)
    inserted: Array = base & ~place | field << (start & 0xFF) & place
    return inserted


def _product_form(name: str, type_: Type, flags: Set[str]) -> Form:
    wide = Type(f"{type_.element[0]}{2 * type_.bits}") if "wide" in flags else type_
    multiply: Function = np.multiply
    if "hi" in flags:
        multiply = _each(lambda a, b: a * b >> type_.bits)
    if name == "mul":
        return Form(wide, (type_,) * 2, multiply, {"lo", "hi", "wide"})

    def multiply_add(a: Array, b: Array, c: Array) -> Array:
        total: Array = multiply(a, b).astype(c.dtype) + c
        return total

    return Form(wide, (type_, type_, wide), multiply_add, {"lo", "hi", "wide"})


def _integer_form(name: str, type_: Type, flags: Set[str]) -> Form:
    if name in ("mul", "mad"):
        return _product_form(name, type_, flags)
    one, two, bits = (type_,), (type_,) * 2, type_.bits
    if name == "shf":
        return Form(type_, (*two, _U32), _funnel(flags), {"l", "r", "wrap", "clamp"})
    table: dict[str, tuple[tuple[Type, ...], Function]] = {
        "and": (two, np.bitwise_and),
        "or": (two, np.bitwise_or),
        "xor": (two, np.bitwise_xor),
        "not": (one, np.invert),
        "neg": (one, np.negative),
        "abs": (one, np.abs),
        "add": (two, np.add),
        "sub": (two, np.subtract),
        "rem": (two, np.fmod),
        "min": (two, np.minimum),
        "max": (two, np.maximum),
        "bfi": ((*two, _U32, _U32), _insert),
        "div": (two, lambda a, b: (a - np.fmod(a, b)) // b),
        "shl": ((type_, _U32), lambda a, n: a << n.astype(a.dtype)),
        "shr": ((type_, _U32), lambda a, n: a >> n.astype(a.dtype)),
        "lop3": (one * 4, _lookup),
        "prmt": (one * 3, _permute),
        "bfe": ((type_, _U32, _U32), _extract),
        "popc": (one, _each(int.bit_count)),
        "clz": (one, _each(lambda a: bits - a.bit_length())),
        "brev": (one, _each(lambda a: int(f"{a:0{bits}b}"[::-1], 2))),
    }
    return Form(type_, *table[name])


def _comparison(type_: Type, flags: Set[str]) -> Form:
    (relation,) = flags - {"ftz"}
    name = {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}.get(relation, relation)
    ordered: Function = {
        **{each: getattr(operator, each) for each in ("eq", "ne", "lt", "le", "gt", "ge")},
        "num": lambda a, b: np.True_,
        "nan": lambda a, b: np.False_,
    }[name if name == "num" else name.removesuffix("u")]
    if_unordered = name == "nan" or name.endswith("u")

    def compare(a: Array, b: Array) -> Array:
        return np.where((a != a) | (b != b), if_unordered, ordered(a, b))

    return Form(_PREDICATE, (type_,) * 2, compare, flags)


def _conversion(result: Type, source: Type, flags: Set[str]) -> Form:
    whole = next((function for flag, function in _TO_INTEGER.items() if flag in flags), None)

    def convert(*parts: Array) -> Array:
        numbers = np.concatenate(parts[::-1])  # The first operand goes to the upper half.
        numbers = whole(numbers) if whole else numbers
        if result.dtype:
            return numbers.astype(np.float64)
        if source.dtype or "sat" in flags:
            return result.clamped(np.where(numbers != numbers, 0, numbers))
        return numbers

    honoured = _FLOAT_FLAGS | set(_TO_INTEGER)
    return Form(result, (source,) * (result.count // source.count), convert, honoured)


def _byte_dot(left: Type, right: Type) -> Form:
    result = Type("s32" if left.is_signed or right.is_signed else "u32")
    a, b = (Type(f"{type_.element[0]}8x4") for type_ in (left, right))

    def dot(x: Array, y: Array, start: Array) -> Array:
        total: Array = (x.astype(np.int64) * y.astype(np.int64)).sum(0) + start.astype(np.int64)
        return total

    return Form(result, (a, b, result), dot)


def form_of(instruction: Instruction) -> Form:
    try:
        form = _form(instruction.name, list(map(Type, instruction.types)), instruction.flags)
    except (LookupError, ValueError):
        raise UnknownAssembly(instruction.text) from None
    if instruction.flags - form.flags or len(instruction.operands) != len(form.sources) + 1:
        raise UnknownAssembly(instruction.text)
    return form


def _form(name: str, types: list[Type], flags: Set[str]) -> Form:
    if name == "cvt":
        return _conversion(types[0], types[1], flags)
    if name == "dp4a":
        return _byte_dot(types[0], types[1])
    (type_,) = types
    if name == "setp" and type_.count == 1:
        return _comparison(type_, flags)
    return (_float_form if type_.dtype else _integer_form)(name, type_, flags)
