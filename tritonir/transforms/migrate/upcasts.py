"""AMD's ops for the operands of `tt.dot_scaled`, as a cast and a product where they are lacking."""

from __future__ import annotations

from tritonir.dialects.amdg import has_transposed_scales
from tritonir.ir import Operation, Value, f16
from tritonir.rewrite import Builder, replace
from tritonir.targets import target_of
from tritonir.transforms.migrate.shapes import converted, stretched
from tritonir.transforms.migrate.step import Step, rule


@rule("amdg.upcast_mxfp", "amdg.scaled_upcast_fp4", "amdg.scaled_upcast_fp8")
def _upcast(step: Step, op: Operation) -> None:
    if not _is_lacking(step, op):
        return
    if op.name == "amdg.scaled_upcast_fp4" and step.target < (3, 6):
        raise step.refusal(op)
    from tritonir.transforms.lift_to_ttir.microscaling import scales_in_f32, widened_to_f32

    build, result = Builder.before(op), op.result.type
    values = widened_to_f32(build, op, _unpacked(build, op))
    scales = scales_in_f32(build, op)
    if op.name == "amdg.upcast_mxfp":
        scales = stretched(op, scales, has_transposed_scales(op))
    values = converted(op, values, result.encoding)
    if scales.type is not values.type:
        raise step.refusal(op, "with scales in another shape or layout than its result")
    replace(
        op, build.cast("arith.truncf", build.binary("arith.mulf", values, scales), result.scalar)
    )


def _is_lacking(step: Step, op: Operation) -> bool:
    if op.name == "amdg.upcast_mxfp":
        return step.target >= (3, 8)
    # 3.6 and 3.7 have the later ops, but only for the instructions of gfx950.
    is_older_chip = str(target_of(step.module)) in ("gfx90a", "gfx942")
    return step.target < ((3, 8) if is_older_chip else (3, 6))


def _unpacked(build: Builder, op: Operation) -> Value:
    source, result = op.operands[0], op.result.type
    for axis, (old, new) in enumerate(zip(source.type.shape, result.shape, strict=True)):
        if old != new:
            # Not bf16, on which 3.6 aborts for gfx942. Either holds every value.
            return build.value("ttg.fp4_to_fp", result.with_element(f16), source, axis=axis)
    return source
