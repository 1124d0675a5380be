"""Moving data between the lanes of a wave: DPP, lane reads and writes, permutes and swizzles."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np

from tritonir.emulator.fault import Fault
from tritonir.emulator.instruction import Instruction, Operand
from tritonir.emulator.isa.operands import (
    U32,
    Reader,
    bits_reader,
    in_every_lane,
    register_of,
    scalar_reader,
    typed_reader,
)
from tritonir.emulator.isa.rules import Step, rule
from tritonir.emulator.waves import LANE, WAVE_SIZE, Lanes, Waves, both
from tritonir.launches.dtypes import Array, DType

_NO_LANE = -1
_LANE = LANE.astype(np.intp)
# A row is 16 lanes, and a bank is the same four lanes of each row.
_ROW, _IN_ROW = _LANE & ~15, _LANE & 15

# The lane that each lane reads, given the control's number.
_DPP_CONTROLS: dict[str, Callable[[int], Array]] = {
    "row_shl": lambda n: np.where(_IN_ROW + n < 16, _LANE + n, _NO_LANE),
    "row_shr": lambda n: np.where(n <= _IN_ROW, _LANE - n, _NO_LANE),
    "row_ror": lambda n: _ROW + (_IN_ROW - n) % 16,
    "wave_shl": lambda n: np.where(_LANE + n < WAVE_SIZE, _LANE + n, _NO_LANE),
    "wave_shr": lambda n: np.where(n <= _LANE, _LANE - n, _NO_LANE),
    "wave_rol": lambda n: (_LANE + n) % WAVE_SIZE,
    "wave_ror": lambda n: (_LANE - n) % WAVE_SIZE,
    "row_bcast": lambda n: np.where(n < _LANE, (_LANE & ~n) - 1, _NO_LANE),
    "row_newbcast": lambda n: _ROW + n,
}
_DPP_MIRRORS = {"row_mirror": _LANE ^ 15, "row_half_mirror": _LANE ^ 7}
_SWIZZLE = re.compile(r"swizzle\((\w+),(.*)\)")


def _within_quads(picks: list[int]) -> Array:
    sources: Array = (_LANE & ~3) + np.array(picks)[_LANE & 3]
    return sources


def _dpp_sources(instruction: Instruction) -> Array:
    if "quad_perm" in instruction.modifiers:
        return _within_quads(instruction.take_list("quad_perm", 4))
    for name, sources in _DPP_MIRRORS.items():
        if instruction.take_flag(name):
            return sources
    for name, control in _DPP_CONTROLS.items():
        if name in instruction.modifiers:
            return control(instruction.take_integer(name))
    raise Fault(f"unknown modifier {next(iter(instruction.modifiers), 'for DPP')}")


class Dpp:
    """The first source comes from another lane.

    A lane whose source is missing or idle reads zero with `bound_ctrl`, and else is not written.
    """

    def __init__(self, instruction: Instruction) -> None:
        rows, banks = (instruction.take_integer(name, 0xF) for name in ("row_mask", "bank_mask"))
        self._enabled = ((rows >> (_LANE >> 4)) & (banks >> (_IN_ROW >> 2)) & 1).astype(np.bool_)
        # Assemblers have spelt the one bit both bound_ctrl:0 and bound_ctrl:1.
        self._reads_zero = instruction.take_flag("bound_ctrl")
        self._sources = _dpp_sources(instruction)

    def _has_source(self, waves: Waves) -> Array:
        exists: Array = self._sources != _NO_LANE
        return exists if waves.lanes is None else exists & waves.lanes[:, self._sources]

    def reader(self, operand: Operand, dtype: DType) -> Reader:
        read = bits_reader(operand, dtype)

        def moved(waves: Waves) -> Array:
            bits = in_every_lane(waves, read(waves)).take(self._sources, axis=1)
            has_source = self._has_source(waves)
            return bits if has_source.all() else bits * has_source

        return typed_reader(moved, dtype, operand.modifiers)

    def written_lanes(self, waves: Waves) -> Lanes:
        written = self._enabled if self._reads_zero else self._enabled & self._has_source(waves)
        return both(waves.lanes, None if written.all() else written)


def _read_lanes(waves: Waves, values: Array, lanes: Array) -> Array:
    """For each wave, the values of the lanes named in its row of `lanes`."""
    first_lanes = np.arange(0, waves.count * WAVE_SIZE, WAVE_SIZE)[:, None]
    return values.take(first_lanes + lanes)


@rule("vector", "v_readlane_b32")
def _read_lane(instruction: Instruction) -> Step:
    result, source, lane = instruction.operands(3)
    row = register_of(result, 1, vector=False).row
    source_row, read_lane = register_of(source, 1, vector=True).row, scalar_reader(lane, U32)
    return lambda waves: waves.write_scalar(
        row, _read_lanes(waves, waves.vector[source_row], read_lane(waves) & 63)
    )


@rule("vector", "v_readfirstlane_b32")
def _read_first_lane(instruction: Instruction) -> Step:
    result, source = instruction.operands(2)
    row = register_of(result, 1, vector=False).row
    source_row = register_of(source, 1, vector=True).row

    def step(waves: Waves) -> None:
        # With no lane enabled argmax is 0, as the hardware's choice is.
        first = LANE[:1] if waves.lanes is None else waves.lanes.argmax(axis=1)[:, None]
        waves.write_scalar(row, _read_lanes(waves, waves.vector[source_row], first))

    return step


@rule("vector", "v_writelane_b32")
def _write_lane(instruction: Instruction) -> Step:
    result, source, lane = instruction.operands(3)
    row = register_of(result, 1, vector=True).row
    read, read_lane = scalar_reader(source, U32), scalar_reader(lane, U32)

    def step(waves: Waves) -> None:
        chosen = read_lane(waves) & 63 == LANE
        waves.write_vector(row, read(waves), both(waves.running_lanes, chosen))

    return step


def _of_active_lanes(waves: Waves, values: Array) -> Array:
    """The LDS crossbar reads zero from an idle lane."""
    return values if waves.lanes is None else values * waves.lanes


@rule("lds permute", "ds_bpermute_b32 ds_permute_b32")
def _permute(instruction: Instruction) -> Step:
    """Each lane names, as a byte address, the lane to pull from (bpermute) or to push to."""
    result, address, data = (
        register_of(operand, 1, vector=True).row for operand in instruction.operands(3)
    )
    offset, pulls = instruction.take_integer("offset"), instruction.opcode == "ds_bpermute_b32"

    def step(waves: Waves) -> None:
        named, values = (waves.vector[address] + offset) >> 2 & 63, waves.vector[data]
        if pulls:
            moved = _read_lanes(waves, _of_active_lanes(waves, values), named)
        else:
            active = np.ones(named.shape, np.bool_) if waves.lanes is None else waves.lanes
            moved = np.zeros_like(values)
            moved[active.nonzero()[0], named[active]] = values[active]
        waves.write_vector(result, moved, waves.lanes)

    return step


def _masked(keep: int, set_bits: int, flip: int) -> Array:
    """A swizzle's three masks act on the lane's number within its half of the wave."""
    return _LANE & 32 | ((_LANE & keep | set_bits) ^ flip) & 31


def _swizzle_sources(offset: str) -> Array:
    macro = _SWIZZLE.fullmatch(offset)
    match (macro[1], *macro[2].split(",")) if macro else (offset,):
        case ("QUAD_PERM", *picks) if len(picks) == 4 and set(picks) <= set("0123"):
            return _within_quads([int(pick) for pick in picks])
        case ("SWAP", size) if size.isdecimal():
            return _masked(31, 0, int(size))
        case ("REVERSE", size) if size.isdecimal():
            return _masked(31, 0, int(size) - 1)
        case ("BROADCAST", size, lane) if size.isdecimal() and lane.isdecimal():
            return _masked(32 - int(size), int(lane), 0)
        case ("BITMASK_PERM", pattern) if re.fullmatch('"[01pi]{5}"', pattern):
            masks = ("".join(str(int(c in on)) for c in pattern[1:-1]) for on in ("pi", "1", "i"))
            return _masked(*(int(mask, 2) for mask in masks))
        case ("0",):
            return _masked(0, 0, 0)
    raise Fault(f"unknown modifier offset:{offset}")


@rule("lds permute", "ds_swizzle_b32")
def _swizzle(instruction: Instruction) -> Step:
    result, data = (register_of(each, 1, vector=True).row for each in instruction.operands(2))
    sources = _swizzle_sources(instruction.take("offset", "0"))
    return lambda waves: waves.write_vector(
        result, _of_active_lanes(waves, waves.vector[data]).take(sources, axis=1), waves.lanes
    )
