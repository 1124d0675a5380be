"""Integer and bitwise operations of the vector ALU."""

from __future__ import annotations

import operator
from functools import partial

import numpy as np

from tritonir.emulator.isa import integers
from tritonir.emulator.isa.alu import alu, swapped
from tritonir.emulator.isa.integers import multiply_add, shift_left, shift_right
from tritonir.emulator.isa.operands import U32, U64, join_dwords
from tritonir.emulator.isa.subdword import BYTES, Field
from tritonir.emulator.waves import LANE
from tritonir.launches.dtypes import Array

_LANES_BELOW = (np.uint64(1) << LANE.astype(U64)) - np.uint64(1)


def _low_24(value: Array) -> Array:
    """Sign-extended if the value is signed."""
    return value << 8 >> 8


def _select(if_clear: Array, if_set: Array, condition: Array) -> Array:
    # Arithmetic is several times as fast as np.where on an irregular mask.
    selected: Array = if_clear ^ (if_clear ^ if_set) * condition.view(np.uint8).astype(U32)
    return selected


def _median(a: Array, b: Array, c: Array) -> Array:
    middle: Array = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    return middle


def _multiply_add_64(a: Array, b: Array, c: Array) -> tuple[Array, Array]:
    """The low 64 bits and bit 64 of the exact result."""
    product = a.astype(c.dtype) * b.astype(c.dtype)
    total = product + c
    carry = total.view(U64) < product.view(U64)
    return total, carry ^ (product < 0) ^ (c < 0) if c.dtype.kind == "i" else carry


def _permute_bytes(high: Array, low: Array, selectors: Array) -> Array:
    """Each selector byte picks one of eight bytes, a copy of a sign bit, 0x00 or 0xff."""
    if selectors.size == 1:
        picks = (_pick_byte(high, low, int(field.extract(selectors.flat[0]))) for field in BYTES)
    else:
        choices = np.broadcast_arrays(*(_pick_byte(high, low, selector) for selector in range(14)))
        picks = (np.choose(np.minimum(field.extract(selectors), 13), choices) for field in BYTES)
    first, second, third, fourth = picks
    permuted: Array = first | second << 8 | third << 16 | fourth << 24
    return permuted


def _pick_byte(high: Array, low: Array, selector: int) -> Array:
    if selector < 8:
        return BYTES[selector % 4].extract(low if selector < 4 else high)
    if selector < 12:
        sign = Field(31 if selector % 2 else 15, 1)
        return sign.extract(low if selector < 10 else high, signed=True) & 0xFF
    return np.full((1, 1), 0 if selector == 12 else 0xFF, U32)


def _count_lanes_below(shift: int, mask: Array, start: Array) -> Array:
    count: Array = integers.count_ones(mask & (_LANES_BELOW >> shift).astype(U32)) + start
    return count


def _sum_of_differences(bits: int, a: Array, b: Array, total: Array) -> Array:
    for shift in range(0, 32, bits):
        x, y = ((each >> shift) & ((1 << bits) - 1) for each in (a, b))
        total = total + (np.maximum(x, y) - np.minimum(x, y))
    return total


def _define_ordered(t: str) -> None:
    three = partial(alu, signature=f"{t} {t} {t} -> {t}", halves=t.endswith("16"))
    alu(f"v_min_{t}", f"{t} {t} -> {t}", np.minimum)
    alu(f"v_max_{t}", f"{t} {t} -> {t}", np.maximum)
    three(f"v_min3_{t}", function=lambda a, b, c: np.minimum(np.minimum(a, b), c))
    three(f"v_max3_{t}", function=lambda a, b, c: np.maximum(np.maximum(a, b), c))
    three(f"v_med3_{t}", function=_median)


def _define_sums(bits: int) -> None:
    u, i = (f"{t} {t} -> {t}" for t in (f"u{bits}", f"i{bits}"))
    alu(f"v_add_u{bits}", u, operator.add, saturates=True)
    alu(f"v_sub_u{bits}", u, operator.sub, saturates=True)
    alu(f"v_subrev_u{bits}", u, swapped(operator.sub), saturates=True)
    alu(f"v_add_i{bits}", i, operator.add, saturates=True, halves=bits == 16)
    alu(f"v_sub_i{bits}", i, operator.sub, saturates=True, halves=bits == 16)
    alu(f"v_mul_lo_u{bits}", u, operator.mul)


def _define_shifts(bits: int) -> None:
    amount, u, i = f"u{min(bits, 32)}", f"u{bits}", f"i{bits}"
    alu(f"v_lshlrev_b{bits}", f"{amount} {u} -> {u}", swapped(shift_left))
    alu(f"v_lshrrev_b{bits}", f"{amount} {u} -> {u}", swapped(shift_right))
    alu(f"v_ashrrev_i{bits}", f"{amount} {i} -> {i}", swapped(shift_right))


def _define_products(kind: str) -> None:
    half, t, wide = f"{kind}16", f"{kind}32", f"{kind}64"
    two, three = f"{t} {t} -> {t}", f"{t} {t} {t} -> {t}"
    alu(f"v_mul_hi_{t}", two, integers.multiply_high)
    alu(f"v_mul_{t}_{kind}24", two, lambda a, b: _low_24(a) * _low_24(b))
    alu(f"v_mul_hi_{t}_{kind}24", two, lambda a, b: integers.multiply_high(_low_24(a), _low_24(b)))
    alu(f"v_mad_{t}_{kind}24", three, lambda a, b, c: _low_24(a) * _low_24(b) + c)
    alu(f"v_mad_{wide}_{t}", f"{t} {t} {wide} -> {wide} mask", _multiply_add_64)
    halves = f"{half} {half} {half} -> {half}"
    alu(f"v_mad_{half}", halves, multiply_add, saturates=True, halves=True)
    alu(f"v_mad_legacy_{half}", halves, multiply_add, saturates=True)
    alu(
        f"v_mad_{t}_{half}",
        f"{half} {half} {t} -> {t}",
        lambda a, b, c: a.astype(c.dtype) * b + c,
        saturates=True,
        halves=True,
    )
    alu(f"v_bfe_{t}", f"{t} u32 u32 -> {t}", lambda a, at, n: integers.bit_field(a, at, n & 31))


for _type in ("u16", "i16", "u32", "i32"):
    _define_ordered(_type)
for _bits in (16, 32):
    _define_sums(_bits)
for _bits in (16, 32, 64):
    _define_shifts(_bits)
for _kind in "ui":
    _define_products(_kind)

_ONE, _TWO, _THREE = "u32 -> u32", "u32 u32 -> u32", "u32 u32 u32 -> u32"
_CARRY_OUT, _CARRY_THROUGH = "u32 u32 -> u32 mask", "u32 u32 mask -> u32 mask"

for _opcode in ("v_mov_b32", "v_accvgpr_read_b32", "v_accvgpr_write_b32", "v_accvgpr_mov_b32"):
    alu(_opcode, _ONE, lambda a: a)
alu("v_mov_b64", "u64 -> u64", lambda a: a)
alu("v_swap_b32", "u32@dst u32@src -> u32 u32", lambda a, b: (b.copy(), a.copy()))
alu("v_cndmask_b32", "u32 u32 mask -> u32", _select)

alu("v_add_co_u32", _CARRY_OUT, integers.add_with_carry)
alu("v_addc_co_u32", _CARRY_THROUGH, integers.add_with_carry)
alu("v_sub_co_u32", _CARRY_OUT, integers.subtract_with_borrow)
alu("v_subb_co_u32", _CARRY_THROUGH, integers.subtract_with_borrow)
alu("v_subrev_co_u32", _CARRY_OUT, swapped(integers.subtract_with_borrow))
alu("v_subbrev_co_u32", _CARRY_THROUGH, swapped(integers.subtract_with_borrow))

alu("v_not_b32", _ONE, operator.invert)
alu("v_and_b32", _TWO, operator.and_)
alu("v_or_b32", _TWO, operator.or_)
alu("v_xor_b32", _TWO, operator.xor)
alu("v_xnor_b32", _TWO, lambda a, b: ~(a ^ b))
alu("v_add3_u32", _THREE, lambda a, b, c: a + b + c)
alu("v_or3_b32", _THREE, lambda a, b, c: a | b | c)
alu("v_and_or_b32", _THREE, lambda a, b, c: a & b | c)
alu("v_xad_u32", _THREE, lambda a, b, c: (a ^ b) + c)
alu("v_lshl_add_u32", _THREE, lambda a, b, c: shift_left(a, b) + c)
alu("v_lshl_or_b32", _THREE, lambda a, b, c: shift_left(a, b) | c)
alu("v_add_lshl_u32", _THREE, lambda a, b, c: shift_left(a + b, c))
alu("v_lshl_add_u64", "u64 u32 u64 -> u64", lambda a, b, c: shift_left(a, b & 7) + c)

alu("v_bfi_b32", _THREE, lambda mask, a, b: mask & a | ~mask & b)
alu("v_bfm_b32", _TWO, partial(integers.bit_mask, one=np.ones((1, 1), U32)))
alu("v_bfrev_b32", _ONE, integers.reverse_bits)
alu("v_alignbit_b32", _THREE, lambda high, low, at: join_dwords(low, high) >> (at & 31))
alu("v_alignbyte_b32", _THREE, lambda high, low, at: join_dwords(low, high) >> (at & 3) * 8)
alu("v_perm_b32", _THREE, _permute_bytes)
alu("v_ffbl_b32", "u32 -> i32", integers.lowest_one)
alu("v_ffbh_u32", "u32 -> i32", integers.highest_one)
alu("v_ffbh_i32", "i32 -> i32", integers.highest_unlike_sign)
alu("v_bcnt_u32_b32", _TWO, lambda a, b: integers.count_ones(a) + b)
alu("v_mbcnt_lo_u32_b32", _TWO, partial(_count_lanes_below, 0))
alu("v_mbcnt_hi_u32_b32", _TWO, partial(_count_lanes_below, 32))
alu("v_sad_u8", _THREE, partial(_sum_of_differences, 8))
alu("v_sad_u16", _THREE, partial(_sum_of_differences, 16))
alu("v_sad_u32", _THREE, partial(_sum_of_differences, 32))
