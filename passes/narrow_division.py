"""tritonir-opt k.ttir --load-pass-plugin passes/narrow_division.py --narrow-division"""

from dataclasses import dataclass

from tritonir import Analyses, Builder, Module, Operation, Pass, PassContext, replace
from tritonir.ir import i32, i64

UNSIGNED = {"arith.divsi": "arith.divui", "arith.remsi": "arith.remui"}


@dataclass(frozen=True)
class NarrowDivision(Pass):
    """Divide in 32 bits instead of 64, for launches whose 64-bit arguments fit 31."""

    name = "narrow-division"

    def run(self, module: Module, context: PassContext) -> None:
        kernel = module.kernel
        divisions = [op for op in kernel.walk(*UNSIGNED) if op.result.type.scalar is i64]
        wide = [argument for argument in kernel.arguments if argument.type is i64]
        if wide and not all(fits(op, context.analyses(kernel)) for op in divisions):
            context.require(kernel, " and ".join(f"0 <= arg({a.index}) < 2**31" for a in wide))
        known = context.analyses(kernel)
        for op in [op for op in divisions if fits(op, known)]:
            context.remarks.append(self.remark(op, "converted", "both operands fit 32 bits"))
            build = Builder.before(op)
            left, right = (build.cast("arith.trunci", value, i32) for value in op.operands)
            narrow = build.binary(UNSIGNED[op.name], left, right)
            replace(op, build.cast("arith.extui", narrow, i64))


def fits(op: Operation, known: Analyses) -> bool:
    ranges = [known.range(value, at=op) for value in op.operands]
    return all(each.smin >= 0 and each.smax < 2**32 for each in ranges)
