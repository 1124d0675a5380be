"""The scalar ALU. Most opcodes leave a carry, an overflow or "not zero" in SCC."""

from __future__ import annotations

import operator
from functools import partial

import numpy as np

from tritonir.emulator.isa import integers
from tritonir.emulator.isa.alu import Function, alu
from tritonir.emulator.isa.operands import TYPES
from tritonir.launches.dtypes import Array

_LOGIC: dict[str, Function] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "andn2": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
}
_EXEC_LOGIC = {**_LOGIC, "andn1": lambda a, b: ~a & b, "orn1": lambda a, b: ~a | b}
_COMPARISONS: dict[str, Function] = {
    "eq": operator.eq,
    "lg": operator.ne,
    "gt": operator.gt,
    "ge": operator.ge,
    "lt": operator.lt,
    "le": operator.le,
}


def _sets_nonzero(opcode: str, signature: str, function: Function) -> None:
    def with_scc(*values: Array) -> tuple[Array, Array]:
        result = function(*values)
        return result, result != 0

    alu(opcode, f"{signature} u32@scc", with_scc)


def _signed_overflow(function: Function, a: Array, b: Array) -> tuple[Array, Array]:
    exact = function(a.astype(np.int64), b)
    wrapped = exact.astype(np.int32)
    return wrapped, exact != wrapped


def _choose(first_wins: Function, a: Array, b: Array) -> tuple[Array, Array]:
    first = first_wins(a, b)
    return np.where(first, a, b), first


def _shifted_add(amount: int, a: Array, b: Array) -> tuple[Array, Array]:
    return integers.add_with_carry(a.astype(np.uint64) << amount, b)


def _save_exec(function: Function, source: Array, mask: Array) -> tuple[Array, Array, Array]:
    changed = function(source, mask)
    return mask, changed, changed != 0


def _write_exec(function: Function, source: Array, mask: Array) -> tuple[Array, Array, Array]:
    changed = function(source, mask)
    return changed, changed, changed != 0


def _bit_field(value: Array, control: Array) -> Array:
    return integers.bit_field(value, control, (control >> 16) & 0x7F)


def _define_bitwise(bits: int) -> None:
    u, i, b = f"u{bits}", f"i{bits}", f"b{bits}"
    one = np.ones((1, 1), TYPES[u])
    bit = partial(integers.shift_left, one)

    alu(f"s_mov_{b}", f"{u} -> {u}", lambda a: a)
    alu(f"s_cmov_{b}", f"u32@scc {u} {u}@dst -> {u}", np.where)
    alu(f"s_cselect_{b}", f"u32@scc {u} {u} -> {u}", np.where)
    for name, function in _LOGIC.items():
        _sets_nonzero(f"s_{name}_{b}", f"{u} {u} -> {u}", function)
    _sets_nonzero(f"s_not_{b}", f"{u} -> {u}", operator.invert)
    _sets_nonzero(f"s_lshl_{b}", f"{u} u32 -> {u}", integers.shift_left)
    _sets_nonzero(f"s_lshr_{b}", f"{u} u32 -> {u}", integers.shift_right)
    _sets_nonzero(f"s_ashr_{i}", f"{i} u32 -> {i}", integers.shift_right)
    _sets_nonzero(f"s_bfe_{u}", f"{u} u32 -> {u}", _bit_field)
    _sets_nonzero(f"s_bfe_{i}", f"{i} u32 -> {i}", _bit_field)
    _sets_nonzero(f"s_bcnt0_i32_{b}", f"{u} -> i32", lambda a: integers.count_ones(~a))
    _sets_nonzero(f"s_bcnt1_i32_{b}", f"{u} -> i32", integers.count_ones)
    alu(f"s_bfm_{b}", f"u32 u32 -> {u}", partial(integers.bit_mask, one=one))
    alu(f"s_brev_{b}", f"{u} -> {u}", integers.reverse_bits)
    alu(f"s_ff0_i32_{b}", f"{u} -> i32", lambda a: integers.lowest_one(~a))
    alu(f"s_ff1_i32_{b}", f"{u} -> i32", integers.lowest_one)
    alu(f"s_flbit_i32_{b}", f"{u} -> i32", integers.highest_one)
    alu(f"s_bitset0_{b}", f"{u}@dst u32 -> {u}", lambda a, at: a & ~bit(at))
    alu(f"s_bitset1_{b}", f"{u}@dst u32 -> {u}", lambda a, at: a | bit(at))
    alu(f"s_bitcmp0_{b}", f"{u} u32 -> u32@scc", lambda a, at: a & bit(at) == 0)
    alu(f"s_bitcmp1_{b}", f"{u} u32 -> u32@scc", lambda a, at: a & bit(at) != 0)


def _define_ordered(kind: str) -> None:
    t = f"{kind}32"
    alu(f"s_min_{t}", f"{t} {t} -> {t} u32@scc", partial(_choose, operator.lt))
    alu(f"s_max_{t}", f"{t} {t} -> {t} u32@scc", partial(_choose, operator.ge))
    alu(f"s_mul_hi_{t}", f"{t} {t} -> {t}", integers.multiply_high)
    for name, function in _COMPARISONS.items():
        alu(f"s_cmp_{name}_{t}", f"{t} {t} -> u32@scc", function)
        alu(f"s_cmpk_{name}_{t}", f"{t} {kind}16 -> u32@scc", function)


def _define_exec_updates() -> None:
    signature = "u64 u64@exec -> u64 u64@exec u32@scc"
    for name, function in _EXEC_LOGIC.items():
        alu(f"s_{name}_saveexec_b64", signature, partial(_save_exec, function))
    for name in ("andn1", "andn2"):
        alu(f"s_{name}_wrexec_b64", signature, partial(_write_exec, _EXEC_LOGIC[name]))


_define_bitwise(32)
_define_bitwise(64)
_define_ordered("i")
_define_ordered("u")
_define_exec_updates()

alu("s_add_u32", "u32 u32 -> u32 u32@scc", integers.add_with_carry)
alu("s_addc_u32", "u32 u32 u32@scc -> u32 u32@scc", integers.add_with_carry)
alu("s_sub_u32", "u32 u32 -> u32 u32@scc", integers.subtract_with_borrow)
alu("s_subb_u32", "u32 u32 u32@scc -> u32 u32@scc", integers.subtract_with_borrow)
alu("s_add_i32", "i32 i32 -> i32 u32@scc", partial(_signed_overflow, operator.add))
alu("s_sub_i32", "i32 i32 -> i32 u32@scc", partial(_signed_overflow, operator.sub))
alu("s_addk_i32", "i32@dst i16 -> i32 u32@scc", partial(_signed_overflow, operator.add))
for _amount in range(1, 5):
    alu(f"s_lshl{_amount}_add_u32", "u32 u32 -> u32 u32@scc", partial(_shifted_add, _amount))
alu("s_mul_i32", "i32 i32 -> i32", operator.mul)
alu("s_mulk_i32", "i32@dst i16 -> i32", operator.mul)
_sets_nonzero("s_abs_i32", "i32 -> i32", np.abs)
_sets_nonzero("s_absdiff_i32", "i32 i32 -> i32", lambda a, b: np.abs(a - b))

alu("s_movk_i32", "i16 -> i32", lambda a: a)
alu("s_cmovk_i32", "u32@scc i16 i32@dst -> i32", np.where)
alu("s_sext_i32_i8", "u32 -> i32", lambda a: a.astype(np.int8))
alu("s_sext_i32_i16", "i16 -> i32", lambda a: a)
alu("s_flbit_i32", "i32 -> i32", integers.highest_unlike_sign)
alu("s_flbit_i32_i64", "i64 -> i32", integers.highest_unlike_sign)
alu("s_pack_ll_b32_b16", "u32 u32 -> u32", lambda a, b: a & 0xFFFF | b << 16)
alu("s_pack_lh_b32_b16", "u32 u32 -> u32", lambda a, b: a & 0xFFFF | b >> 16 << 16)
alu("s_pack_hh_b32_b16", "u32 u32 -> u32", lambda a, b: a >> 16 | b >> 16 << 16)
alu("s_cmp_eq_u64", "u64 u64 -> u32@scc", operator.eq)
alu("s_cmp_lg_u64", "u64 u64 -> u32@scc", operator.ne)
