"""The memories that a kernel can reach. Each loads and stores at flat arrays of byte addresses.

A value of up to two bytes is one unsigned integer, and a wider one a row of dwords.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from tritonir.emulator.assembly import DATA_ADDRESS
from tritonir.emulator.fault import Fault
from tritonir.launches.dtypes import Array, DType
from tritonir.launches.memory import Memory, OutOfBounds

# What registers and local memory start with: a NaN as f32, f16 and bf16, and a wild address.
UNSET = 0xFFDEFFAD
# The kernel is told that the buffer for calls to the host lies here.
HOSTCALL_ADDRESS = 3 << 60
_HOSTCALL = "the kernel calls the host, as a print or a failed device_assert does"


@cache
def _unit(size: int) -> DType:
    return np.dtype((np.uint32, (size // 4,))) if size >= 4 else np.dtype((f"u{size}", (1,)))


class LocalSpace:
    """`owners` memories of `size` bytes, each shared by `lanes_each` neighbouring lanes."""

    def __init__(self, owners: int, size: int, lanes_each: int) -> None:
        self.size = size
        stride = -(-size // 16) * 16
        self.bytes = np.full(owners * stride // 4, UNSET, np.uint32).view(np.uint8)
        self.bases = (np.arange(owners) * stride).repeat(lanes_each)

    def _windows(self, size: int) -> Array:
        """Element i is the `size` bytes from address i on, so alignment does not matter."""
        return np.ndarray(len(self.bytes) - size + 1, f"V{size}", self.bytes, strides=(1,))

    def load(self, addresses: Array, size: int) -> Array:
        if (
            size & (size - 1)
            or len(self.bytes) % size
            or np.bitwise_or.reduce(addresses) & (size - 1)
        ):
            found = self._windows(size)[addresses]
        else:
            found = self.bytes.view(f"V{size}").take(addresses >> (size.bit_length() - 1))
        return found.view(_unit(size).base).reshape(len(addresses), -1)

    def store(self, addresses: Array, values: Array) -> None:
        size = values[0].nbytes
        self._windows(size)[addresses] = np.ascontiguousarray(values).view(f"V{size}")[:, 0]


class GlobalSpace:
    """The launch's buffers, and far above them the kernel's constants and arguments.

    A Fault's `lane` is a position among the addresses.
    """

    def __init__(self, memory: Memory, constants: bytes) -> None:
        self.memory = memory
        self._constants = LocalSpace(1, len(constants), 0)
        self._constants.bytes[: len(constants)] = np.frombuffer(constants, np.uint8)

    def load(self, addresses: Array, size: int) -> Array:
        if self._is_constant(addresses[0], size) and self._is_constant(addresses, size).all():
            return self._constants.load(addresses - DATA_ADDRESS, size)
        try:
            return self.memory.load(addresses, _unit(size))
        except OutOfBounds as error:
            raise _fault("load from", error) from None

    def store(self, addresses: Array, values: Array) -> None:
        try:
            self.memory.store(addresses, values)
        except OutOfBounds as error:
            raise _fault("store to", error) from None

    def _is_constant(self, addresses: Array, size: int) -> Array:
        offsets = addresses - DATA_ADDRESS
        inside: Array = (offsets >= 0) & (offsets <= self._constants.size - size)
        return inside


def _fault(action: str, error: OutOfBounds) -> Fault:
    if 0 <= error.address - HOSTCALL_ADDRESS < 2**32:
        return Fault(_HOSTCALL, error.index)
    return Fault(f"out-of-bounds {action} {error.place}", error.index)


Space = LocalSpace | GlobalSpace
