"""Which matrix instruction a dot runs on, as far as its layout leaves that unsaid."""

from __future__ import annotations

from typing import NamedTuple

from tritonir.ir import DialectAttr, Operation, Value, bit_width

DOTS = (
    *("tt.dot", "tt.dot_scaled", "ttng.warp_group_dot"),
    *("ttng.tc_gen5_mma", "ttng.tc_gen5_mma_scaled"),
)
_LANES = 64

# K of the 32x32 MFMA instructions, longest first, by operand type and MFMA version 1 to 4.
# A 16x16 instruction has twice the K, and one that is 4 wide eight times.
_MFMA_DEPTHS = {
    "f64": ((), (2,), (2,), (2,)),
    "f32": ((2,), (2,), (2,), (2,)),
    "xf32": ((2,), (2,), (4,), (2,)),
    "f16": ((8,), (8,), (8,), (16, 8)),
    "bf16": ((4,), (8, 4), (8,), (16, 8)),
    "i8": ((8,), (8,), (16,), (32, 16)),
    "f8": ((), (), (16,), (16,)),
    "scaled": ((), (), (), (64,)),
}


class Instruction(NamedTuple):
    """`shape` is M, N and K. It is an estimate where the IR does not record all three."""

    name: str
    shape: tuple[int, ...]
    is_estimate: bool = False


def mfma_depth(layout: DialectAttr, dot: Operation | None) -> int | None:
    """K of the instruction that Triton up to 3.5 picks for `dot`, or None if there is none.

    Without a dot any K will do, and that of f16 is given.
    """
    params = layout.params
    version = params.get("version", params.get("versionMajor"))
    kind = _operand_kind(dot) if dot else "f16"
    if version not in (1, 2, 3, 4) or kind not in _MFMA_DEPTHS:
        return None
    side = min(params["instrShape"][:2])
    depths: list[int] = [k * 32 // side for k in _MFMA_DEPTHS[kind][version - 1]]
    if dot is None or not depths:
        return next(iter(depths), None)
    operand = dot.operands[0].type
    width = isinstance(operand.encoding, DialectAttr) and operand.encoding.params.get("kWidth")
    longest = operand.shape[-1]
    if width:  # Each lane must hold its share of one instruction's K.
        longest = min(longest, width * _LANES // side)
    return next((k for k in depths if k <= longest), depths[-1])


def exists_in_mfma_version(dot: Operation, version: int) -> bool:
    """Whether that version has the very instruction that `dot` names, with the same meaning."""
    name, shape, is_estimate = instruction_of(dot)
    kind = _operand_kind(dot)
    if name != "mfma" or is_estimate or not version or kind not in ("f32", "f16", "bf16", "i8"):
        return False
    return shape[2] in [k * 32 // min(shape[:2]) for k in _MFMA_DEPTHS[kind][version - 1]]


def _operand_kind(dot: Operation) -> str:
    if dot.name == "tt.dot_scaled":
        return "scaled"
    element = str(dot.operands[0].type.scalar)
    if element == "f32" and dot.attr("inputPrecision") == "tf32":
        return "xf32"
    return "f8" if element.startswith("f8") else element


def instruction_of(dot: Operation) -> Instruction:
    """`dot` is one of `DOTS`."""
    layout = accumulator_of(dot).type.encoding
    if not isinstance(layout, DialectAttr):
        return Instruction("unassigned", ())
    params = layout.params
    shape = tuple(params.get("instrShape", ()))
    # One NVIDIA instruction reads 32 bytes along K from each row.
    depth = 256 // (bit_width(dot.operands[0].type) or 16)
    match layout.name:
        case "ttg.amd_mfma" if len(shape) == 2:
            return Instruction("mfma", (*shape, mfma_depth(layout, dot) or 0), is_estimate=True)
        case "ttg.amd_mfma":
            return Instruction("mfma", shape)
        case "ttg.amd_wmma":
            return Instruction("wmma", shape or (16, 16, 16))
        case "ttg.nvidia_mma" if params.get("versionMajor") == 3:  # The layout gives one warp's M.
            return Instruction("wgmma", (64, *shape[1:]))
        case "ttg.nvidia_mma":
            return Instruction("mma", (*shape[-2:], depth), is_estimate=True)
        case "ttng.tensor_memory_encoding":
            block = params.get("blockM", 0), min(params.get("blockN", 0), 256)
            return Instruction("tcgen05.mma", (*block, depth), is_estimate=True)
    return Instruction("fma", ())


def accumulator_of(dot: Operation) -> Value:
    return dot.operands[2]
