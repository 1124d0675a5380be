"""MLIR's `arith`: integer and float arithmetic, element by element."""

from __future__ import annotations

from tritonir.dialects import checks
from tritonir.dialects.table import Check, Effect, OpSpec
from tritonir.dialects.type_rules import equivalent
from tritonir.ir import DenseAttr, FloatAttr, IntAttr, Operation

FASTMATH = "{ fastmath<$fastmath>}", "fastmath:FastMath=none"
_PLAIN = "", ""
_OVERFLOW = "{ overflow<$overflowFlags>}", "overflowFlags:Overflow=none"
_EXACT = " flag($isExact, exact)", "isExact:unit@3.7-"
_NON_NEGATIVE = " flag($nonNeg, nneg)", "nonNeg:unit@3.8-"
_ROUNDING = "{ $roundingmode}" + FASTMATH[0], "roundingmode?:ArithRounding " + FASTMATH[1]
_LATER_ROUNDING = _ROUNDING[0], "roundingmode?:ArithRounding@3.8- " + FASTMATH[1]


def _binary(names: str, kind: str, flags: tuple[str, str] = _PLAIN) -> list[OpSpec]:
    signature = f"lhs=result rhs=result -> result:{kind}"
    syntax = f"$lhs, $rhs{flags[0]} attrs : type($result)"
    return [
        OpSpec(
            f"arith.{name}",
            signature,
            syntax,
            Effect.NONE,
            attributes=flags[1],
            speculatable=kind != "int" or not ("div" in name or "rem" in name),
        )
        for name in names.split()
    ]


def _cast(
    name: str,
    kinds: tuple[str, str],
    check: Check = checks.elementwise,
    flags: tuple[str, str] = _PLAIN,
    versions: str = "-",
) -> OpSpec:
    return OpSpec(
        f"arith.{name}",
        f"in{kinds[0]} -> out{kinds[1]}",
        f"$in{flags[0]} attrs : type($in) to type($out)",
        Effect.NONE,
        attributes=flags[1],
        check=check,
        versions=versions,
    )


def _check_constant(op: Operation) -> str | None:
    value = op.attributes["value"]
    if not isinstance(value, IntAttr | FloatAttr | DenseAttr):
        return "needs a number or a dense constant"
    if not equivalent(value.type, op.result.type):
        return f"has a value of type {value.type} and a result of type {op.result.type}"
    return None


def _check_select(op: Operation) -> str | None:
    return checks.elementwise(op) if op.operands[0].type.shape else None


_INTS, _FLOATS = (":int", ":int"), (":float", ":float")

OPS = [
    OpSpec(
        "arith.constant",
        "-> result",
        "attrs constant()",
        Effect.NONE,
        attributes="value:any",
        check=_check_constant,
    ),
    *_binary("addi subi muli shli", "int", _OVERFLOW),
    *_binary("divsi divui shrsi shrui", "int", _EXACT),
    *_binary("remsi remui ceildivsi ceildivui floordivsi andi ori xori", "int"),
    *_binary("maxsi maxui minsi minui", "int"),
    *_binary("addf subf mulf divf", "float", _LATER_ROUNDING),
    *_binary("remf maximumf minimumf maxnumf minnumf", "float", FASTMATH),
    *(
        OpSpec(
            f"arith.{name}",
            "operand=result -> result:float",
            f"$operand{FASTMATH[0]} attrs : type($result)",
            Effect.NONE,
            attributes=FASTMATH[1],
            versions=versions,
        )
        for name, versions in (("negf", "-"), ("flush_denormals", "3.8-"))
    ),
    *(
        OpSpec(
            f"arith.{name}",
            "lhs:int rhs=lhs -> low=lhs high=lhs",
            "$lhs, $rhs attrs : type($lhs)",
            Effect.NONE,
        )
        for name in ("mulsi_extended", "mului_extended")
    ),
    *(
        OpSpec(
            f"arith.{name}",
            "lhs=result rhs=result -> result:int overflow=bools(result)",
            {versions: "$lhs, $rhs attrs : type($result), type($overflow)"},
            Effect.NONE,
        )
        for name, versions in (("addui_extended", "-"), ("subui_extended", "3.8-"))
    ),
    *(
        OpSpec(
            f"arith.{name}",
            "in:float scale:float -> out:float",
            {"3.4-": f"$in, $scale{flags[0]} attrs : type($in), type($scale) to type($out)"},
            Effect.NONE,
            attributes=flags[1],
        )
        for name, flags in (("scaling_extf", FASTMATH), ("scaling_truncf", _ROUNDING))
    ),
    OpSpec(
        "arith.cmpi",
        "lhs:int rhs=lhs -> result=bools(lhs)",
        "$predicate, $lhs, $rhs attrs : type($lhs)",
        Effect.NONE,
        attributes="predicate:IntPredicate",
    ),
    OpSpec(
        "arith.cmpf",
        "lhs:float rhs=lhs -> result=bools(lhs)",
        f"$predicate, $lhs, $rhs{FASTMATH[0]} attrs : type($lhs)",
        Effect.NONE,
        attributes=f"predicate:FloatPredicate {FASTMATH[1]}",
    ),
    OpSpec(
        "arith.select",
        "condition:bool true_value=result false_value=result -> result",
        "$condition, $true_value, $false_value attrs : select_types()",
        Effect.NONE,
        check=_check_select,
    ),
    _cast("extsi", _INTS, checks.widens),
    _cast("extui", _INTS, checks.widens, _NON_NEGATIVE),
    _cast("trunci", _INTS, checks.narrows, (_OVERFLOW[0], _OVERFLOW[1] + "@3.5-")),
    _cast("extf", _FLOATS, checks.widens, FASTMATH),
    _cast("truncf", _FLOATS, checks.narrows, _ROUNDING),
    _cast("convertf", _FLOATS, checks.keeps_width, _ROUNDING, "3.8-"),
    _cast("sitofp", (":int", ":float")),
    _cast("uitofp", (":int", ":float"), flags=_NON_NEGATIVE),
    _cast("fptosi", (":float", ":int")),
    _cast("fptoui", (":float", ":int")),
    _cast("index_cast", _INTS),
    _cast("index_castui", _INTS, flags=_NON_NEGATIVE),
    _cast("bitcast", ("", ""), checks.keeps_width),
]
