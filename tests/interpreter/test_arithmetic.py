"""Each elementwise op, against Python's own integers and `math`."""

import math
from itertools import product

import ml_dtypes
import numpy as np
import pytest
from interpreter.snippets import evaluate, result_of

from tritonir.diagnostics import TritonIRError


def signed(number, bits):
    return (number + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def toward_zero(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


# Each takes both operands as signed, and then both as unsigned.
INTEGER_OPS = {
    "addi": lambda a, b, u, v: a + b,
    "subi": lambda a, b, u, v: a - b,
    "muli": lambda a, b, u, v: a * b,
    "andi": lambda a, b, u, v: a & b,
    "ori": lambda a, b, u, v: a | b,
    "xori": lambda a, b, u, v: a ^ b,
    "minsi": lambda a, b, u, v: min(a, b),
    "maxsi": lambda a, b, u, v: max(a, b),
    "minui": lambda a, b, u, v: min(u, v),
    "maxui": lambda a, b, u, v: max(u, v),
    "divsi": lambda a, b, u, v: toward_zero(a, b),
    "remsi": lambda a, b, u, v: a - b * toward_zero(a, b),
    "divui": lambda a, b, u, v: u // v,
    "remui": lambda a, b, u, v: u % v,
    "floordivsi": lambda a, b, u, v: a // b,
    "ceildivsi": lambda a, b, u, v: -(-a // b),
    "ceildivui": lambda a, b, u, v: -(-u // v),
    "shli": lambda a, b, u, v: a << v,
    "shrsi": lambda a, b, u, v: a >> v,
    "shrui": lambda a, b, u, v: u >> v,
}
PREDICATES = {"lt": "__lt__", "le": "__le__", "gt": "__gt__", "ge": "__ge__"}


def edge_pairs(bits):
    half = 2 ** (bits - 1)
    edges = [
        -half,
        1 - half,
        -7,
        -2,
        -1,
        0,
        1,
        2,
        3,
        5,
        7,
        half // 3,
        half // 2,
        half - 2,
        half - 1,
    ]
    return list(product([signed(number, bits) for number in [*edges, bits - 1]], repeat=2))


def at_width(op, bits, pairs, result_bits=None):
    """Applies the op at a width, to operands that are cut down from i64 and extended again."""
    a, b = np.array(pairs, np.int64).T
    narrow, wide = f"tensor<{len(a)}xi{bits}>", f"tensor<{len(a)}xi{result_bits or bits}>"
    if bits == 64:
        lines = [f"%c = {op} %a, %b : $a"]
    else:
        lines = [f"%{x}{x} = arith.trunci %{x} : $a to {narrow}" for x in "ab"]
        lines.append(f"%c = {op} %aa, %bb : {narrow}")
    widen = "arith.bitcast" if (result_bits or bits) == 64 else "arith.extsi"
    return evaluate("\n".join([*lines, f"%result = {widen} %c : {wide} to $a"]), a=a, b=b)


@pytest.mark.parametrize("bits", [1, 4, 8, 16, 32, 64])
@pytest.mark.parametrize("name", INTEGER_OPS)
def test_integer_ops_wrap_at_their_width(name, bits):
    pairs = edge_pairs(bits)
    found, reports = at_width(f"arith.{name}", bits, pairs)
    for (a, b), actual in zip(pairs, found.tolist(), strict=True):
        divides = "div" in name or "rem" in name
        if (divides and b == 0) or (name.startswith("sh") and not 0 <= b < bits):
            assert [report.kind for report in reports] == ["undefined"]
        elif not (divides and "si" in name and (a, b) == (-(2 ** (bits - 1)), -1)):
            expected = INTEGER_OPS[name](a, b, a % 2**bits, b % 2**bits)
            assert actual == signed(expected, bits), (a, b)


@pytest.mark.parametrize("bits", [1, 4, 32, 64])
@pytest.mark.parametrize("predicate", [sign + order for sign in "su" for order in PREDICATES])
def test_integer_comparisons(predicate, bits):
    pairs = edge_pairs(bits)
    found, _ = at_width(f"arith.cmpi {predicate},", bits, pairs, result_bits=1)
    if predicate[0] == "u":
        pairs = [(a % 2**bits, b % 2**bits) for a, b in pairs]
    assert found.tolist() == [-getattr(a, PREDICATES[predicate[1:]])(b) for a, b in pairs]


@pytest.mark.parametrize("bits", [32, 64])
def test_high_product(bits):
    pairs = edge_pairs(bits)
    found, _ = at_width("tt.mulhiui", bits, pairs)
    assert found.tolist() == [signed((a % 2**bits) * (b % 2**bits) >> bits, bits) for a, b in pairs]


def test_counting_bits():
    x = np.array([0, 1, -1, 40], np.int32)
    assert result_of("%result = math.ctpop %x : $x", x=x).tolist() == [0, 1, 32, 2]
    assert result_of("%result = math.ctlz %x : $x", x=x).tolist() == [32, 31, 0, 26]


@pytest.mark.parametrize(
    ("predicate", "expected"),
    [
        ("olt", "1000"),
        ("ult", "1001"),
        ("one", "1010"),
        ("une", "1011"),
        ("ueq", "0101"),
        ("uno", "0001"),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
def test_float_comparisons_with_nan(predicate, expected, dtype):
    a, b = np.array([0, 1, 2, np.nan], dtype), np.ones(4, dtype)
    found = result_of(f"%result = arith.cmpf {predicate}, %a, %b : $a", a=a, b=b)
    assert "".join(map(str, found.astype(int))) == expected


def test_the_two_kinds_of_maximum():
    a, b = np.array([np.nan, -0.0, 0.0, 1], np.float32), np.array([1, 0.0, -0.0, 2], np.float32)
    assert str(result_of("%result = arith.maximumf %a, %b : $a", a=a, b=b).tolist()) == (
        "[nan, 0.0, 0.0, 2.0]"
    )
    assert str(result_of("%result = arith.minimumf %a, %b : $a", a=a, b=b).tolist()) == (
        "[nan, -0.0, -0.0, 1.0]"
    )
    assert result_of("%result = arith.maxnumf %a, %b : $a", a=a, b=b)[0] == 1


def test_bf16_rounds_after_every_op():
    a, b = (np.array([x], ml_dtypes.bfloat16) for x in (256, 1))
    body = "%sum = arith.addf %a, %b : $a\n%result = arith.subf %sum, %a : $a"
    assert result_of(body, a=a, b=b).tolist() == [0]


@pytest.mark.parametrize(
    ("target", "rounding", "expected"),
    [
        ("f8E4M3FN", "rtne", [1.25, -448, 1.0, 448]),
        ("f8E4M3FNUZ", "rtne", [1.25, -240, 1.0, 240]),
        ("f8E5M2", "rtz", [1.0, -896, 1.0, 57344]),
        ("f16", "rtz", [1.19921875, -1000, 1.0625, 65504]),
    ],
)
def test_narrowing_saturates_and_rounds_as_asked(target, rounding, expected):
    x = np.array([1.2, -1000, 1.0625, 1e9], np.float32)
    body = f"%result = tt.fp_to_fp %x, rounding = {rounding} : $x -> tensor<4x{target}>"
    assert result_of(body, x=x).astype(float).tolist() == expected


def test_rounding_towards_zero_in_a_type_with_no_negative_zero():
    body = "%result = tt.fp_to_fp %x, rounding = rtz : $x -> tensor<2xf8E4M3FNUZ>"
    found = result_of(body, x=np.array([-0.0007, -0.0015], np.float32))
    assert found.astype(float).tolist() == [0, -(2**-10)]


def test_float_to_integer_truncates_and_saturates():
    x = np.array([-1.9, 1.9, 1e20, np.nan], np.float32)
    found = result_of("%result = arith.fptosi %x : $x to tensor<4xi32>", x=x)
    assert found.tolist() == [-1, 1, 2**31 - 1, 0]


def external(symbol):
    fields = f'libname = "", libpath = "", pure = true, symbol = "{symbol}"'
    return f"%result = tt.extern_elementwise %x {{{fields}}} : ($x) -> $x"


@pytest.mark.parametrize(
    ("symbol", "function"),
    [
        ("__nv_tanhf", math.tanh),
        ("__ocml_tanh_f32", math.tanh),
        ("__nv_erff", math.erf),
        ("__nv_erf", math.erf),
        ("__nv_fast_expf", math.exp),
        ("__triton_hip_fast_expf", math.exp),
        ("__nv_log1pf", math.log1p),
        ("__nv_frsqrt_rn", lambda x: x**-0.5),
        ("__ocml_rsqrt_f32", lambda x: x**-0.5),
        ("__ocml_round_f32", lambda x: math.floor(x + 0.5)),
        ("__nv_rintf", round),
        ("__nv_lgammaf", math.lgamma),
        ("__ocml_exp10_f32", lambda x: 10**x),
    ],
)
def test_libdevice(symbol, function):
    x = np.array([0.25, 0.5, 1.5, 2.5], np.float32)
    expected = [function(number) for number in x.tolist()]
    np.testing.assert_allclose(result_of(external(symbol), x=x), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("symbol", "element", "expected"),
    [
        ("__ockl_popcount_u32", "i32", [3, 32]),
        ("__ockl_clz_u32", "i32", [29, 0]),
        ("__triton_hip_iabs", "i32", [7, 1]),
        ("__nv_int2double_rn", "f64", [7, -1]),
        ("__nv_uint2double_rn", "f64", [7, 2**32 - 1]),
    ],
)
def test_libdevice_on_integers(symbol, element, expected):
    body = f"""%result = tt.extern_elementwise %x
        {{libname = "", libpath = "", pure = true, symbol = "{symbol}"}}
        : ($x) -> tensor<2x{element}>"""
    assert result_of(body, x=np.array([7, -1], np.int32)).tolist() == expected


def test_rounding_to_tf32_takes_ties_away_from_zero():
    body = """%result = tt.elementwise_inline_asm "cvt.rna.tf32.f32 $0, $1;"
        {constraints = "=r,r", packed_element = 1 : i32, pure = true} %x : $x -> $x"""
    step = 2.0**-10
    x = np.array([1 + step / 2, -1 - step / 2, 1 + step / 4, np.inf], np.float32)
    assert result_of(body, x=x).tolist() == [1 + step, -1 - step, 1, np.inf]
    assert result_of(body.replace("rna", "rz"), x=x).tolist() == [1, -1, 1, np.inf]


def test_an_unknown_function_is_named():
    with pytest.raises(
        TritonIRError, match=r"test.mlir:\d+:.*lacks the external function '__nv_jn'"
    ):
        result_of(external("__nv_jn"), x=np.ones(4, np.float32))


def test_constants_keep_their_bits():
    found = result_of("%result = arith.constant dense<0x7FC00123> : tensor<2xf32>")
    assert found.view(np.uint32).tolist() == [0x7FC00123] * 2
    assert result_of("%result = arith.constant dense<[[1, -2]]> : tensor<1x2xi8>").tolist() == [
        [1, -2]
    ]
