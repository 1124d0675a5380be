"""Floating-point arithmetic, the math dialect, and libdevice's functions on both vendors."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from tritonir.interpreter.machine import MEANINGS, Compute, Machine, Unsupported
from tritonir.interpreter.meanings import always, meaning
from tritonir.interpreter.ops.integers import (
    count_leading_zeros,
    count_set_bits,
    count_trailing_zeros,
)
from tritonir.ir import Operation
from tritonir.launches.dtypes import Data, bits_of, dtype_of, is_float


def _maximum(a: Data, b: Data) -> Data:
    """NaN wins, and +0 is above -0."""
    return np.where((a == 0) & (b == 0), np.add(a, b), np.maximum(a, b))


def _minimum(a: Data, b: Data) -> Data:
    return np.negative(_maximum(np.negative(a), np.negative(b)))


def _fused_multiply_add(a: Data, b: Data, c: Data) -> Data:
    wide = np.longdouble if a.itemsize == 8 else np.float64
    return a.astype(wide) * b.astype(wide) + c.astype(wide)


def _round_half_away(x: Data) -> Data:
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def _from_python(function: Callable[[float], float]) -> Compute:
    """For what NumPy lacks. Python raises where C returns NaN or infinity."""

    def total(x: float) -> float:
        try:
            return function(x)
        except OverflowError:
            return math.inf
        except ValueError:
            return math.nan

    return np.vectorize(total, otypes=[np.float64])


def _inverse_erf(x: float) -> float:
    return x * math.inf if abs(x) == 1 else NormalDist().inv_cdf((x + 1) / 2) / math.sqrt(2)


def _remainder(x: float, y: float) -> float:
    return math.nan if y == 0 or math.isinf(x) else math.remainder(x, y)


_ARITHMETIC: dict[str, Compute] = {
    "arith.addf": np.add,
    "arith.subf": np.subtract,
    "arith.mulf": np.multiply,
    "arith.divf": np.divide,
    "arith.remf": np.fmod,
    "arith.negf": np.negative,
    "arith.maxnumf": np.fmax,
    "arith.minnumf": np.fmin,
    "arith.maximumf": _maximum,
    "arith.minimumf": _minimum,
    "math.absf": np.abs,
    "tt.precise_divf": np.divide,
    "tt.approx_divf": np.divide,
    "tt.precise_sqrt": np.sqrt,
}
MEANINGS.update({name: always(compute) for name, compute in _ARITHMETIC.items()})

_SAME_IN_NUMPY = (
    *("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "exp2", "expm1", "sqrt", "cbrt"),
    *("log", "log2", "log10", "log1p", "floor", "ceil", "trunc", "rint", "copysign"),
    *("isnan", "isinf", "isfinite"),
)
_INVERSES = ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")
# Under the names that the math dialect and C share.
_MATH: dict[str, Compute] = {
    **{name: getattr(np, name) for name in _SAME_IN_NUMPY},
    **{f"a{name}": getattr(np, f"arc{name}") for name in _INVERSES},
    "erf": _from_python(math.erf),
    "erfc": _from_python(math.erfc),
    "fma": _fused_multiply_add,
    "powf": np.power,
    "fpowi": np.power,
    "round": _round_half_away,
    "roundeven": np.rint,
    "rsqrt": lambda x: np.reciprocal(np.sqrt(x)),
}
_INTEGERS = ("int", "uint", "ll", "ull")
_LIBDEVICE: dict[str, Compute] = {
    **_MATH,
    **{name: getattr(np, name) for name in ("abs", "fabs", "fmod", "fmax", "fmin", "hypot")},
    **{name: getattr(np, name) for name in ("ldexp", "nextafter", "signbit", "i0", "add")},
    **dict.fromkeys(("nearbyint", "llrint", "lrint"), np.rint),
    **dict.fromkeys(("llround", "lround"), _round_half_away),
    **dict.fromkeys(("pow", "powi", "pown"), np.power),
    **dict.fromkeys(("div", "fdiv", "ddiv", "fdivide"), np.divide),
    **dict.fromkeys(("finite", "isfinited"), np.isfinite),
    **dict.fromkeys(("rcp", "frcp", "drcp"), np.reciprocal),
    **dict.fromkeys(("fsqrt", "dsqrt"), np.sqrt),
    **dict.fromkeys(("fadd", "dadd"), np.add),
    **dict.fromkeys(("fsub", "dsub"), np.subtract),
    **dict.fromkeys(("fmul", "dmul"), np.multiply),
    "frsqrt": _MATH["rsqrt"],
    "isnand": np.isnan,
    "isinfd": np.isinf,
    "signbitd": np.signbit,
    **dict.fromkeys(("iabs", "llabs"), np.abs),
    "scalbn": np.ldexp,
    "cyl_bessel_i0": np.i0,
    **{f"{old}2{new}": np.rint for old in ("float", "double") for new in _INTEGERS},
    **{
        f"{old}2{new}": bits_of if old.startswith("u") else np.asarray
        for old in _INTEGERS
        for new in ("float", "double")
    },
    "double2float": np.asarray,
    "exp10": lambda x: np.power(10, x),
    "sinpi": lambda x: np.sin(np.pi * x.astype(np.float64)),
    "cospi": lambda x: np.cos(np.pi * x.astype(np.float64)),
    "rcbrt": lambda x: np.reciprocal(np.cbrt(x)),
    "rhypot": lambda x, y: np.reciprocal(np.hypot(x, y)),
    "fdim": lambda x, y: np.maximum(x - y, 0),
    "saturate": lambda x: np.fmin(np.fmax(x, 0), 1),
    "ilogb": lambda x: np.frexp(x)[1] - 1,
    "logb": lambda x: np.floor(np.log2(np.abs(x.astype(np.float64)))),
    "erfinv": _from_python(_inverse_erf),
    "remainder": np.vectorize(_remainder, otypes=[np.float64]),
    "normcdf": _from_python(lambda x: math.erfc(-x / math.sqrt(2)) / 2),
    "tgamma": _from_python(math.gamma),
    "lgamma": _from_python(lambda x: math.inf if x <= 0 and x % 1 == 0 else math.lgamma(x)),
    **dict.fromkeys(("popc", "popcount"), count_set_bits),
    "clz": count_leading_zeros,
    "ffs": lambda x: np.where(x == 0, 0, count_trailing_zeros(x) + 1),
    "float_as_int": bits_of,
    "float_as_uint": bits_of,
    "double_as_longlong": bits_of,
    "longlong_as_double": lambda x: x.view(np.float64),
    "int_as_float": lambda x: x.view(np.float32),
    "uint_as_float": lambda x: x.view(np.float32),
}
_SYMBOL = (
    r"(?:__nv_|__ocml_|__ockl_|__triton_hip_|llvm\.(?:amdgcn\.)?)(?:fast_|native_)?(\w+?)(?:_rn)?"
)
_TYPE_SUFFIX = r"(?:[_.][fiu](?:16|32|64))?"


def _in_single_precision_or_more(op: Operation, function: Compute) -> Compute:
    dtype = dtype_of(op.result.type)

    def widened(x: Data) -> Data:
        return x.astype(np.float32) if is_float(x.dtype) and x.itemsize < 4 else x

    return lambda *operands: np.asarray(function(*map(widened, operands))).astype(dtype, copy=False)


@meaning(*(f"math.{name}" for name in _MATH))
def _math(op: Operation, machine: Machine) -> Compute:
    return _in_single_precision_or_more(op, _MATH[op.name.removeprefix("math.")])


@meaning("tt.extern_elementwise")
def _libdevice(op: Operation, machine: Machine) -> Compute:
    symbol = op.attr("symbol")
    match = re.fullmatch(_SYMBOL + _TYPE_SUFFIX, symbol)
    stem = match[1] if match else ""
    # NVIDIA's names end in f for float and in ll for 64-bit integers.
    for name in (stem, stem.removesuffix("f"), stem.removesuffix("ll")):
        if name in _LIBDEVICE:
            return _in_single_precision_or_more(op, _LIBDEVICE[name])
    raise Unsupported(f"the external function {symbol!r}")


@meaning("tt.clampf")
def _clamp(op: Operation, machine: Machine) -> Compute:
    if op.attr("propagateNan") == "all":
        return lambda x, low, high: np.minimum(np.maximum(x, low), high)
    return lambda x, low, high: np.fmin(np.fmax(x, low), high)


@meaning("ttng.packed_arith")
def _packed(op: Operation, machine: Machine) -> Compute:
    """Blackwell's arithmetic on pairs, whose operands may have other types than its result."""
    dtype = dtype_of(op.result.type)
    if dtype.itemsize == 1 or any(dtype_of(value.type).itemsize == 1 for value in op.operands):
        raise Unsupported("'ttng.packed_arith' on types of 8 bits or fewer")
    functions: dict[str, Compute] = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
    functions |= {"fma": _fused_multiply_add, "min": np.fmin, "max": np.fmax}
    function = functions[op.attr("op_kind")]
    return lambda *operands: function(*(x.astype(np.float32) for x in operands)).astype(dtype)


def _unordered(a: Data, b: Data) -> Data:
    return np.isnan(a) | np.isnan(b)


_SPECIAL_COMPARISONS: dict[str, Compute] = {
    "false": lambda a, b: np.False_,
    "true": lambda a, b: np.True_,
    "one": lambda a, b: np.less(a, b) | np.greater(a, b),
    "ord": lambda a, b: ~_unordered(a, b),
    "uno": _unordered,
}


@meaning("arith.cmpf")
def _compare(op: Operation, machine: Machine) -> Compute:
    predicate = op.attr("predicate")
    if predicate in _SPECIAL_COMPARISONS:
        return _SPECIAL_COMPARISONS[predicate]
    compare = getattr(operator, predicate[1:])
    if predicate[0] == "o":
        return lambda a, b: compare(np.asarray(a), b)
    return lambda a, b: compare(np.asarray(a), b) | _unordered(a, b)
