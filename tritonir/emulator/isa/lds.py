"""The LDS: a workgroup's shared memory. Beyond its end a read gives zero and a write is dropped."""

from __future__ import annotations

from functools import partial

import numpy as np

from tritonir.emulator.instruction import Instruction, Operand
from tritonir.emulator.isa.access import Access, Width, load, store, update
from tritonir.emulator.isa.atomics import ATOMICS, Atomic
from tritonir.emulator.isa.bank_conflicts import extra_cycles
from tritonir.emulator.isa.operands import U32, vector_rows
from tritonir.emulator.isa.rules import Rule, Step, add_rule
from tritonir.emulator.waves import Waves
from tritonir.launches.dtypes import Array

_DWORDS = {f"b{32 * count}": Width(4 * count) for count in (1, 2, 3, 4)}
_READS = {
    "u8": Width(1),
    "i8": Width(1, signed=True),
    "u16": Width(2),
    "i16": Width(2, signed=True),
    **_DWORDS,
}
_WRITES = {
    "b8": Width(1),
    "b8_d16_hi": Width(1, shift=16),
    "b16": Width(2),
    "b16_d16_hi": Width(2, shift=16),
    **_DWORDS,
}


def lds_access(waves: Waves, offsets: Array) -> Access:
    """An access at offsets within each lane's own workgroup's memory."""
    addresses = waves.lds.bases.reshape(offsets.shape) + offsets
    if int(offsets.max()) + 16 <= waves.lds.size:
        return Access(waves.lds, addresses)
    return Access(waves.lds, addresses, waves.lds.size - offsets.astype(np.int64))


def _locate(
    waves: Waves, address: Array, offsets: list[int], size: int, *, writes: bool
) -> list[Access]:
    """One access for each offset, all found before any of them can overwrite the address."""
    accesses = []
    for offset in offsets:
        own = address + U32.type(offset % 2**32)
        waves.lds_conflicts += extra_cycles(waves, own, size, writes=writes)
        accesses.append(lds_access(waves, own))
    return accesses


def _offsets(instruction: Instruction, stride: int) -> list[int]:
    """One offset in bytes, or with a stride two that count in strides."""
    if not stride:
        return [instruction.take_integer("offset")]
    return [stride * instruction.take_integer(name) for name in ("offset0", "offset1")]


def _row(operand: Operand) -> int:
    row: int = vector_rows(operand, 1).start
    return row


def _bind_read(width: Width, stride: int, instruction: Instruction) -> Step:
    result, address = instruction.operands(2)
    row, offsets = _row(address), _offsets(instruction, stride)
    rows = vector_rows(result, width.dwords * len(offsets))

    def step(waves: Waves) -> None:
        accesses = _locate(waves, waves.vector[row], offsets, width.size, writes=False)
        for index, access in enumerate(accesses):
            load(waves, access, width, waves.vector[rows][index * width.dwords :][: width.dwords])

    return step


def _bind_write(width: Width, stride: int, instruction: Instruction) -> Step:
    offsets = _offsets(instruction, stride)
    address, *sources = instruction.operands(1 + len(offsets))
    row, data = _row(address), [vector_rows(source, width.dwords) for source in sources]

    def step(waves: Waves) -> None:
        accesses = _locate(waves, waves.vector[row], offsets, width.size, writes=True)
        for access, rows in zip(accesses, data, strict=True):
            store(waves, access, width, waves.vector[rows])

    return step


def _bind_atomic(atomic: Atomic, returns: bool, instruction: Instruction) -> Step:
    operands = instruction.operands(returns + 1 + atomic.operands)
    result = vector_rows(operands.pop(0), atomic.dwords) if returns else None
    row, data = _row(operands[0]), [vector_rows(each, atomic.dwords) for each in operands[1:]]
    offsets = _offsets(instruction, 0)

    def step(waves: Waves) -> None:
        (access,) = _locate(waves, waves.vector[row], offsets, atomic.dtype.itemsize, writes=True)
        old = update(waves, access, atomic, np.concatenate([waves.vector[rows] for rows in data]))
        if result:
            waves.write_vector(result, old, waves.lanes)
            waves.polled |= waves.running

    return step


def _define_atomic(name: str, atomic: Atomic) -> None:
    operation, _, type_name = name.rpartition("_")
    if operation in ("and", "or", "xor", "cmpst", "swap"):
        type_name = type_name.replace("u", "b")
    # An exchange exists only with a result.
    for stem in ["wrxchg_rtn"] if operation == "swap" else [operation, f"{operation}_rtn"]:
        bind = partial(_bind_atomic, atomic, stem.endswith("_rtn"))
        add_rule(f"ds_{stem}_{type_name}", Rule("lds atomic", bind, 32 * atomic.dwords))


for _action, _widths, _bind in (("read", _READS, _bind_read), ("write", _WRITES, _bind_write)):
    _kind = f"lds {_action}"
    for _name, _width in _widths.items():
        add_rule(f"ds_{_action}_{_name}", Rule(_kind, partial(_bind, _width, 0), 8 * _width.size))
    for _name in ("b32", "b64"):
        _width = _DWORDS[_name]
        for _form, _stride in (("2", _width.size), ("2st64", 64 * _width.size)):
            _rule = Rule(_kind, partial(_bind, _width, _stride), 16 * _width.size)
            add_rule(f"ds_{_action}{_form}_{_name}", _rule)

for _name, _atomic in ATOMICS.items():
    if not _name.startswith("cmpswap"):
        _define_atomic(_name, _atomic)
