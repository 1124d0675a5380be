"""Divides a tensor by one scalar with a multiply and a shift.

Let m = (2^32 - 1) // d, worked out once. Then m >= 2^32 / d - 1,
so for any n < 2^32 the product n * m / 2^32 is within one of n / d and never
above it. Its high half is the quotient or one less, and the remainder tells which. That holds for
every unsigned numerator and every divisor but zero, so it needs no condition.
"""

from __future__ import annotations

from tritonir.analysis.integers.axis_rules import AxisInfo
from tritonir.analysis.integers.facts import HINTS
from tritonir.dialects import moves_elements
from tritonir.ir import Operation, Value, i32
from tritonir.rewrite import Builder, constant_value, replace
from tritonir.transforms.accelerate.subject import Subject
from tritonir.transforms.accelerate.widths import hints

REASONS = {"multiplied": "A division by a scalar is a multiply and a shift."}


def divide_by_multiplying(subject: Subject) -> None:
    runs, reciprocals = subject.analyse().runs, dict[Value, Value]()
    divisions = subject.function.walk("arith.divui", "arith.remui")
    varying = [op for op in divisions if not runs.is_uniform(op.operands[0])]
    proved = {op: (runs[op.result], runs[op.operands[0]]) for op in varying}
    for op, (info, of_numerator) in proved.items():
        numerator, divisor = op.operands[0], _scalar_in(op.operands[1])
        if divisor is None or numerator.type.scalar is not i32:
            continue
        if divisor not in reciprocals:
            reciprocals[divisor] = _reciprocal(divisor)
        run = max(*info.contiguity, *info.constancy)
        shared = f", once for each {run} elements" if run > 1 else ""
        subject.tell(op, "converted", "multiplied", f"by a multiply and a shift{shared}")
        replace(op, _divided(op, reciprocals[divisor], info, of_numerator))


def _scalar_in(value: Value) -> Value | None:
    """The scalar that fills a tensor, unless it is a constant, which LLVM handles as well."""
    if not value.type.shape or constant_value(value) is not None:
        return None
    while value.op and value.type.shape and moves_elements(value.op):
        value = value.op.operands[0]
    return None if value.type.shape else value


def _reciprocal(divisor: Value) -> Value:
    """Beside the divisor, and so perhaps outside a branch that keeps it from being zero."""
    assert divisor.block is not None
    build = Builder.after(divisor.op) if divisor.op else Builder.at_start(divisor.block)
    safe = build.binary("arith.maxui", divisor, build.constant(1, i32))
    return build.binary("arith.divui", build.constant(-1, i32), safe)


def _divided(op: Operation, reciprocal: Value, info: AxisInfo, of_numerator: AxisInfo) -> Value:
    build, (numerator, divisor), type_ = Builder.before(op), op.operands, op.result.type
    estimate = build.binary("tt.mulhiui", numerator, build.splat(reciprocal, type_))
    rest = build.binary("arith.subi", numerator, build.binary("arith.muli", estimate, divisor))
    is_short = build.cast("arith.extui", build.compare("uge", rest, divisor), i32)
    # Triton computes an op once for each run that a hint says is equal.
    equal = of_numerator.safe_hint(map(max, info.contiguity, info.constancy), type_.shape)
    own = {name: item for name, item in op.attributes.items() if name in HINTS}
    if op.name == "arith.divui":
        return build.value("arith.addi", type_, estimate, is_short, **hints(constancy=equal) | own)
    claims = hints(contiguity=info.contiguity, divisibility=info.divisibility)
    claims |= hints(constancy=of_numerator.safe_hint(info.constancy, type_.shape)) | own
    if max(info.contiguity) == 1:
        less = build.binary("arith.subi", rest, divisor)
        return build.value("arith.minui", type_, rest, less, **claims)
    quotient = build.value("arith.addi", type_, estimate, is_short, **hints(constancy=equal))
    taken = build.binary("arith.muli", quotient, divisor)
    return build.value("arith.subi", type_, numerator, taken, **claims)
