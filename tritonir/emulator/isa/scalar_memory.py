"""Scalar loads, which fetch kernel arguments, constants and values that a whole wave shares."""

from __future__ import annotations

from functools import partial

import numpy as np

from tritonir.emulator.fault import Fault
from tritonir.emulator.instruction import Instruction
from tritonir.emulator.isa.access import blaming
from tritonir.emulator.isa.operands import TYPES, U32, register_of, scalar_reader
from tritonir.emulator.isa.rules import Rule, Step, add_rule
from tritonir.emulator.spaces import UNSET, GlobalSpace
from tritonir.emulator.waves import WAVE_SIZE, Waves
from tritonir.launches.dtypes import Array


def _load_widened(space: GlobalSpace, addresses: Array, size: int) -> Array:
    """LLVM widens a load up to its alignment, so such a load may run past its buffer's end."""
    try:
        return space.load(addresses, size)
    except Fault:
        if (addresses % size).any() or not space.memory.contains(addresses, 1).all():
            raise
    each_byte = addresses[:, None] + np.arange(size)
    inside = space.memory.contains(each_byte, 1)
    values = np.full((len(addresses), size // 4), UNSET, U32)
    values.view(np.uint8)[inside] = space.load(each_byte[inside], 1)[:, 0]
    return values


def _bind_load(dwords: int, instruction: Instruction) -> Step:
    result, base, offset = instruction.operands(3)
    row = register_of(result, dwords, vector=False).row
    register_of(base, 2, vector=False)
    read_base = scalar_reader(base, TYPES["i64"])
    # A constant offset is signed, and one in a register is not.
    read_offset = scalar_reader(offset, TYPES["i32" if isinstance(offset.value, int) else "u32"])
    extra = instruction.take_integer("offset")
    instruction.take_flag("glc")

    def step(waves: Waves) -> None:
        running = np.flatnonzero(waves.running)
        addresses = (read_base(waves) + read_offset(waves) + extra)[running, 0] & ~3
        with blaming(running * WAVE_SIZE):
            values = _load_widened(waves.memory, addresses, 4 * dwords)
        waves.scalar[row : row + dwords, running, 0] = values.T

    return step


for _dwords in (1, 2, 4, 8, 16):
    _opcode = f"s_load_dwordx{_dwords}" if _dwords > 1 else "s_load_dword"
    add_rule(_opcode, Rule("scalar load", partial(_bind_load, _dwords), 32 * _dwords))
