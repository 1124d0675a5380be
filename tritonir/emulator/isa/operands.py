"""Read and write operands as typed arrays."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tritonir.emulator.fault import Fault
from tritonir.emulator.instruction import Operand, Register
from tritonir.emulator.waves import WAVE_SIZE, Lanes, Waves, pack_lanes, unpack_lanes
from tritonir.launches.dtypes import Array, DType, unsigned_dtype

Reader = Callable[[Waves], Array]
Writer = Callable[[Waves, Array, Lanes], None]

TYPES: dict[str, DType] = {
    f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}") for kind in "uif" for bits in (16, 32, 64)
}
U16, U32, U64 = TYPES["u16"], TYPES["u32"], TYPES["u64"]
F16, F32, F64 = TYPES["f16"], TYPES["f32"], TYPES["f64"]
# One bit for each lane, in a pair of scalar registers.
MASK: DType = np.dtype(np.bool_)
TYPES["mask"] = MASK

_INLINE_INTEGERS = range(-16, 65)
_ONE_OVER_TWO_PI = {0.15915494: 0.15915494309189532}


def register_of(operand: Operand, size: int, *, vector: bool | None = None) -> Register:
    """The operand as `size` registers, of the vector or scalar file if `vector` says which."""
    register = operand.value
    if isinstance(register, str):
        raise Fault(f"unknown operand {register}")
    if not isinstance(register, Register) or vector not in (None, register.is_vector):
        raise Fault(f"expected a {'vector' if vector else 'scalar'} register")
    if register.size != size:
        raise Fault(f"expected an operand of {size} registers, not {register.size}")
    if operand.modifiers:
        raise Fault(f"unknown modifier {min(operand.modifiers)} on this operand")
    return register


def vector_rows(operand: Operand, size: int) -> slice:
    row = register_of(operand, size, vector=True).row
    return slice(row, row + size)


def constant_bits(value: int | float, dtype: DType) -> Array:
    """A constant's bits, in at least a dword, as an operand of this type gets them."""
    if isinstance(value, float):
        as_float = F64 if dtype.itemsize == 8 else F16 if dtype == F16 else F32
        number = np.array([[_ONE_OVER_TWO_PI.get(value, value)]], as_float)
        return number.view(unsigned_dtype(as_float)).astype(U64 if dtype.itemsize == 8 else U32)
    if dtype.itemsize < 8:
        return np.array([[value % 2**32]], U32)
    if 0 <= value < 2**32 and value not in _INLINE_INTEGERS:
        # A literal is one dword: the upper half of a double, or an integer to extend.
        if dtype.kind == "f":
            value <<= 32
        elif dtype.kind == "i":
            value -= value >> 31 << 32
    return np.array([[value % 2**64]], U64)


def bits_reader(operand: Operand, dtype: DType) -> Reader:
    """Reads the dword or the pair of dwords that holds a value of this type."""
    if isinstance(operand.value, int | float):
        constant = constant_bits(operand.value, dtype)
        return lambda waves: constant
    is_vector, row, size = register_of(Operand(operand.value), _registers_for(dtype))
    if size == 1:
        return (lambda waves: waves.vector[row]) if is_vector else lambda w: w.read_scalar(row)
    if is_vector:
        return lambda waves: join_dwords(waves.vector[row], waves.vector[row + 1])
    return lambda waves: join_dwords(waves.scalar[row], waves.scalar[row + 1])


def typed_reader(read_bits: Reader, dtype: DType, modifiers: frozenset[str]) -> Reader:
    """Interprets bits as a type. `neg` and `abs` touch the sign bit alone, even of a NaN."""
    if unknown := modifiers - {"neg", "abs"}:
        raise Fault(f"unknown modifier {min(unknown)} on this operand")
    if not modifiers and dtype.itemsize > 2:
        return lambda waves: read_bits(waves).view(dtype)
    bits_type = unsigned_dtype(dtype)
    sign = bits_type.type(1 << (8 * dtype.itemsize - 1))

    def read(waves: Waves) -> Array:
        bits = read_bits(waves).astype(bits_type, copy=False)
        if "abs" in modifiers:
            bits = bits & ~sign
        if "neg" in modifiers:
            bits = bits ^ sign
        return bits.view(dtype)

    return read


def reader(operand: Operand, dtype: DType) -> Reader:
    if dtype == MASK:
        row = register_of(operand, 2, vector=False).row
        return lambda waves: unpack_lanes(waves.scalar[row : row + 2])
    return typed_reader(bits_reader(operand, dtype), dtype, operand.modifiers)


def scalar_reader(operand: Operand, dtype: DType) -> Reader:
    if isinstance(operand.value, Register):
        register_of(operand, _registers_for(dtype), vector=False)
    return reader(operand, dtype)


def writer(operand: Operand, dtype: DType) -> Writer:
    """Writes a vector result. A 16-bit one clears the upper half of its register."""
    if dtype == MASK:
        return _mask_writer(register_of(operand, 2, vector=False).row)
    first = register_of(operand, _registers_for(dtype), vector=True).row

    def write(waves: Waves, value: Array, lanes: Lanes) -> None:
        for row, dword in enumerate(split_dwords(value.astype(dtype, copy=False)), first):
            waves.write_vector(row, dword, lanes)

    return write


def scalar_writer(operand: Operand, dtype: DType) -> Writer:
    """Writes a scalar result, whichever lanes are active."""
    first = register_of(operand, _registers_for(dtype), vector=False).row

    def write(waves: Waves, value: Array, lanes: Lanes) -> None:
        for row, dword in enumerate(split_dwords(value.astype(dtype, copy=False)), first):
            waves.write_scalar(row, dword)

    return write


def _registers_for(dtype: DType) -> int:
    return 2 if dtype.itemsize == 8 else 1


def _mask_writer(row: int) -> Writer:
    def write(waves: Waves, value: Array, lanes: Lanes) -> None:
        # Idle lanes get a zero; they do not keep their bit.
        low, high = pack_lanes(in_every_lane(waves, value if lanes is None else value & lanes))
        waves.write_scalar(row, low)
        waves.write_scalar(row + 1, high)

    return write


def in_every_lane(waves: Waves, value: Array) -> Array:
    shape = (waves.count, WAVE_SIZE)
    return value if value.shape == shape else np.broadcast_to(value, shape)


def join_dwords(low: Array, high: Array) -> Array:
    joined: Array = high.astype(U64)
    joined <<= 32
    return joined | low


def join_halves(low: Array, high: Array) -> Array:
    joined: Array = low.view(U16).astype(U32) | high.view(U16).astype(U32) << 16
    return joined


def split_dwords(value: Array) -> tuple[Array, ...]:
    if value.itemsize == 4:
        return (value.view(U32),)
    if value.itemsize == 2:
        return (value.view(U16).astype(U32),)
    bits = value.view(U64)
    return bits.astype(U32), (bits >> 32).astype(U32)
