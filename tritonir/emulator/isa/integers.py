"""Bit manipulation that the scalar and vector units share."""

from __future__ import annotations

import numpy as np

from tritonir.launches.dtypes import Array, unsigned_dtype

_BITS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
_ONES_IN_BYTE = _BITS_OF_BYTE.sum(axis=1, dtype=np.int32)
_REVERSED_BYTE = np.packbits(_BITS_OF_BYTE, bitorder="little")


def width(value: Array) -> int:
    return 8 * value.itemsize


def shift_amount(amount: Array, value: Array) -> Array:
    """Only as many low bits count as it takes to name a bit of the value."""
    return (amount & (width(value) - 1)).astype(value.dtype, copy=False)


def shift_left(value: Array, amount: Array) -> Array:
    return value << shift_amount(amount, value)


def shift_right(value: Array, amount: Array) -> Array:
    """Arithmetic on a signed value, and logical on an unsigned one."""
    return value >> shift_amount(amount, value)


def bit_field(value: Array, offset: Array, size: Array) -> Array:
    """`size` bits from `offset` up, sign-extended if the value is signed."""
    spare = (width(value) - np.minimum(size, width(value))).astype(value.dtype)
    field = shift_right(value, offset) << spare >> spare
    extracted: Array = field * (size != 0)
    return extracted


def bit_mask(size: Array, offset: Array, one: Array) -> Array:
    return shift_left(shift_left(one, size) - one, offset)


def multiply_add(a: Array, b: Array, c: Array) -> Array:
    result: Array = a * b + c
    return result


def multiply_high(a: Array, b: Array) -> Array:
    wide = f"{a.dtype.kind}8"
    product: Array = a.astype(wide) * b.astype(wide)
    return product >> 32


def _bytes(value: Array) -> Array:
    return np.ascontiguousarray(value)[..., None].view(np.uint8)


def count_ones(value: Array) -> Array:
    ones: Array = _ONES_IN_BYTE[_bytes(value)].sum(axis=-1)
    return ones


def reverse_bits(value: Array) -> Array:
    return np.ascontiguousarray(_REVERSED_BYTE[_bytes(value)[..., ::-1]]).view(value.dtype)[..., 0]


def lowest_one(value: Array) -> Array:
    """The position of the lowest set bit; -1 if there is none."""
    return np.where(value == 0, -1, count_ones(~value & (value - 1)))


def highest_one(value: Array) -> Array:
    """The number of zeros above the highest set bit; -1 if there is none."""
    return lowest_one(reverse_bits(value))


def highest_unlike_sign(value: Array) -> Array:
    return highest_one((value ^ (value >> (width(value) - 1))).view(unsigned_dtype(value.dtype)))


def add_with_carry(a: Array, b: Array, carry: Array | int = 0) -> tuple[Array, Array]:
    total = a.astype(np.uint64) + b + carry
    return total, total > 0xFFFFFFFF


def subtract_with_borrow(a: Array, b: Array, borrow: Array | int = 0) -> tuple[Array, Array]:
    difference = a.astype(np.int64) - b - borrow
    return difference, difference < 0
