"""MFMA: D = A B + C on blocks of matrices spread over a wave. It ignores EXEC.

Lane `i + M * (block + blocks * (k // run))` holds A[block, i, k] as item `k % run`, and B likewise
with its column for `i`. Results come in runs of four rows (one for doubles) to a lane.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import ml_dtypes
import numpy as np

from tritonir.emulator.fault import Fault
from tritonir.emulator.instruction import Instruction, Operand
from tritonir.emulator.isa import floats
from tritonir.emulator.isa.operands import (
    F16,
    F32,
    F64,
    TYPES,
    U32,
    Reader,
    join_dwords,
    reader,
    split_dwords,
    vector_rows,
)
from tritonir.emulator.isa.rules import Rule, Step, add_rule
from tritonir.emulator.isa.vector_convert import FLOAT8
from tritonir.emulator.waves import LANE, WAVE_SIZE, Waves
from tritonir.launches.dtypes import Array, DType

_INPUTS: dict[str, DType] = {
    "f64": F64,
    "f32": F32,
    "xf32": F32,
    "f16": F16,
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "i8": np.dtype(np.int8),
    **FLOAT8,
}
_XF32_BITS = np.uint32(0xFFFFE000)
# The lane whose B each lane uses, for each value of `blgp`.
_LANE_GROUP_PATTERNS = [
    LANE,
    LANE % 32,
    LANE % 32 + 32,
    (LANE + 16) % 64,
    *(LANE % 16 + start for start in range(0, WAVE_SIZE, 16)),
]


@dataclass(frozen=True)
class _Shape:
    """`blocks` products of (side, depth) by (depth, side)."""

    result: DType
    side: int
    depth: int
    blocks: int

    @property
    def run(self) -> int:
        return self.depth * self.side * self.blocks // WAVE_SIZE

    @property
    def result_rows(self) -> int:
        return self.blocks * self.side**2 // WAVE_SIZE * self.result.itemsize // 4

    def matrices(self, items: Array) -> Array:
        """From (wave, lane, item) to (wave, block, row or column, k)."""
        by_lane = items.reshape(len(items), -1, self.blocks, self.side, self.run)
        return by_lane.transpose(0, 2, 3, 1, 4).reshape(-1, self.blocks, self.side, self.depth)

    def items(self, products: Array) -> Array:
        """From (wave, block, row, column) to (item, wave, lane)."""
        height = 1 if self.result == F64 else 4
        blocks_abreast = -(-WAVE_SIZE * height // self.side**2)
        runs_abreast = WAVE_SIZE // blocks_abreast // self.side
        groups = self.side // (height * runs_abreast)
        split = (-1, blocks_abreast, groups, runs_abreast, height, self.side)
        by_item = products.reshape(len(products), *split).transpose(1, 3, 5, 0, 2, 4, 6)
        return by_item.reshape(-1, len(products), WAVE_SIZE)


def _input_reader(operand: Operand, name: str, shape: _Shape) -> Reader:
    """Reads (wave, lane, item). Single precision holds each product of narrower types exactly."""
    dtype = _INPUTS[name]
    rows = vector_rows(operand, shape.run * dtype.itemsize // 4)

    def read(waves: Waves) -> Array:
        dwords = np.stack(list(waves.vector[rows]), axis=-1)
        if name == "xf32":
            dwords &= _XF32_BITS
        items = dwords.view(dtype).astype(F64 if dtype == F64 else F32, copy=False)
        return floats.as_input(items, waves.mode) if name == "f32" else items

    return read


def _accumulator_reader(operand: Operand, shape: _Shape) -> Reader:
    if isinstance(operand.value, int | float):
        return reader(operand, shape.result)
    rows = vector_rows(operand, shape.result_rows)
    if shape.result == F64:
        return lambda waves: join_dwords(waves.vector[rows][::2], waves.vector[rows][1::2]).view(
            F64
        )
    return lambda waves: waves.vector[rows].view(shape.result)


def _broadcasts(instruction: Instruction, shape: _Shape) -> Callable[[Array, Array], Array]:
    """The product, after `cbsz` and `abid` share out blocks of A and `blgp` lanes of B."""
    group, chosen, pattern = (
        0 if shape.result == F64 else instruction.take_integer(name)
        for name in ("cbsz", "abid", "blgp")
    )
    if not (0 <= chosen < 2**group <= shape.blocks and 0 <= pattern < len(_LANE_GROUP_PATTERNS)):
        raise Fault(f"unknown modifier cbsz:{group} abid:{chosen} blgp:{pattern}")
    a_blocks = (np.arange(shape.blocks) >> group << group) + chosen if group else slice(None)
    b_lanes = _LANE_GROUP_PATTERNS[pattern] if pattern else slice(None)

    def multiply(a: Array, b: Array) -> Array:
        columns = np.ascontiguousarray(shape.matrices(b[:, b_lanes]).swapaxes(2, 3))
        return shape.items(shape.matrices(a)[:, a_blocks] @ columns)

    return multiply


def _bind(shape: _Shape, a_type: str, b_type: str, instruction: Instruction) -> Step:
    result, a, b, c = instruction.operands(4)
    rows = vector_rows(result, shape.result_rows)
    read_a, read_b = _input_reader(a, a_type, shape), _input_reader(b, b_type, shape)
    read_c, multiply = _accumulator_reader(c, shape), _broadcasts(instruction, shape)
    # Doubles have no broadcasts, and use those bits to negate A, B and C.
    negated = instruction.take_list("neg", 3) if shape.result == F64 else [0, 0, 0]

    def step(waves: Waves) -> None:
        total = multiply(read_a(waves), read_b(waves)).astype(shape.result, copy=False)
        if negated[0] != negated[1]:
            total = -total
        total += -read_c(waves) if negated[2] else read_c(waves)
        if shape.result == F64:
            total = np.stack(split_dwords(total), axis=1).reshape(-1, *total.shape[1:])
        elif a_type == "f32":
            total = floats.as_output(total, (), waves.mode)
        waves.write_vector(rows, total.view(U32), waves.running_lanes)

    return step


def _define(result: str, inputs: str, shapes: str) -> None:
    a_type, _, b_type = inputs.partition("_")
    for name in shapes.split():
        side, _, depth, blocks = [*map(int, re.findall(r"\d+", name)), 1][:4]
        bind = partial(_bind, _Shape(TYPES[result], side, depth, blocks), a_type, b_type or a_type)
        add_rule(f"v_mfma_{result}_{name}_{inputs}", Rule("matrix", bind))


_define("f64", "f64", "16x16x4")
_define("f32", "f32", "32x32x1_2b 16x16x1_4b 4x4x1_16b 32x32x2 16x16x4")
_define("f32", "xf32", "32x32x4 16x16x8")
_define("i32", "i8", "32x32x4_2b 16x16x4_4b 4x4x4_16b 32x32x16 16x16x32")
for _inputs in ("f16", "bf16"):
    _define("f32", _inputs, "32x32x4_2b 16x16x4_4b 4x4x4_16b 32x32x8 16x16x16")
for _inputs in ("fp8_fp8", "fp8_bf8", "bf8_fp8", "bf8_bf8"):
    _define("f32", _inputs, "32x32x16 16x16x32")
