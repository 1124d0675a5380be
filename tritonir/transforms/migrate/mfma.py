"""From 3.6 an MFMA layout names its instruction's K, which used to follow from each dot."""

from __future__ import annotations

from tritonir.analysis.performance.matrix_instructions import mfma_depth
from tritonir.ir import DialectAttr, Operation, TensorType, Value
from tritonir.rewrite import Builder
from tritonir.transforms.migrate.step import Step


def choose_depths(step: Step) -> dict[DialectAttr, int]:
    """K for each layout that lacks one. Dots that need another K get a layout of their own."""
    depths: dict[DialectAttr, int] = {}
    for dot in step.module.walk("tt.dot", "tt.dot_scaled"):
        layout = dot.result.type.encoding
        if not _lacks_depth(layout):
            continue
        assert isinstance(layout, DialectAttr)
        depth = mfma_depth(layout, dot)
        if depth is None:
            raise step.refusal(dot, f"of {dot.operands[0].type.scalar} on this MFMA version")
        if depths.setdefault(layout, depth) != depth:
            shape = (*layout.params["instrShape"], depth)
            own = DialectAttr.of(layout.name, {**layout.params, "instrShape": shape})
            _move_to_layout(dot, layout, own)
    return depths


def _lacks_depth(layout: object) -> bool:
    if not isinstance(layout, DialectAttr) or layout.name != "ttg.amd_mfma":
        return False
    return len(layout.params.get("instrShape", ())) == 2


def _move_to_layout(dot: Operation, old: DialectAttr, new: DialectAttr) -> None:
    # K moves no element to another lane or register, so these conversions cost nothing.
    def moved(value: Value) -> TensorType:
        encoding = value.type.encoding
        if encoding is old:
            encoding = new
        elif isinstance(encoding, DialectAttr):
            parts = tuple(new if part is old else part for part in encoding.parts)
            encoding = DialectAttr(encoding.name, parts)
        return TensorType(value.type.shape, value.type.scalar, encoding)

    before = Builder.before(dot)
    for index, operand in enumerate(dot.operands):
        if moved(operand) is not operand.type:
            dot.set_operand(index, before.value("ttg.convert_layout", moved(operand), operand))
    result, users = dot.result, dot.result.users
    back = Builder.after(dot).value("ttg.convert_layout", result.type, result)
    for user in users:
        user.replace_operand(result, back)
    result.set_type(moved(result))
