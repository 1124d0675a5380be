"""The read-modify-write operations of global, buffer and LDS atomics."""

from __future__ import annotations

import operator
from typing import NamedTuple

import ml_dtypes
import numpy as np

from tritonir.emulator.fault import Fault
from tritonir.emulator.isa import floats
from tritonir.emulator.isa.alu import Function
from tritonir.emulator.isa.operands import F16, TYPES, U32
from tritonir.emulator.spaces import Space
from tritonir.launches.dtypes import Array, DType


class Atomic(NamedTuple):
    """`function` gives the new value from the old one and `operands` others."""

    dtype: DType
    function: Function
    operands: int = 1

    @property
    def dwords(self) -> int:
        return self.dtype.itemsize // 4

    def apply(self, space: Space, addresses: Array, operands: Array) -> Array:
        """Each lane's old value. Lanes that share an address take turns, first lane first."""
        if (misaligned := addresses % self.dtype.itemsize != 0).any():
            raise Fault("misaligned atomic", int(misaligned.argmax()))
        order = np.argsort(addresses, kind="stable")
        distinct, starts, counts = np.unique(addresses[order], True, False, True)
        old = space.load(addresses, self.dtype.itemsize).view(self.dtype)[:, 0].copy()
        current, data = old[order[starts]], operands.view(self.dtype)
        cells = np.arange(len(distinct))
        for turn in range(counts.max()):
            cells = cells[counts[cells] > turn]
            lanes = order[starts[cells] + turn]
            old[lanes] = before = current[cells]
            current[cells] = self.function(before, *data[lanes].T)
        space.store(distinct, current[:, None].view(U32))
        return old[:, None].view(U32)


def _packed_add(half: DType) -> Function:
    return lambda old, new: (old.view(half) + new.copy().view(half)).view(U32)


_UNSIGNED: dict[str, Function] = {
    "swap": lambda old, new: new,
    "add": operator.add,
    "sub": operator.sub,
    "rsub": lambda old, new: new - old,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "min": np.minimum,
    "max": np.maximum,
    "inc": lambda old, limit: np.where(old >= limit, 0, old + 1),
    "dec": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
}
_BY_KIND: dict[str, dict[str, Function]] = {
    "u": _UNSIGNED,
    "i": {"min": np.minimum, "max": np.maximum},
    "f": {"add": operator.add, "min": floats.minimum, "max": floats.maximum},
}

ATOMICS = {
    f"{name}_{kind}{bits}": Atomic(TYPES[f"{kind}{bits}"], function)
    for kind, functions in _BY_KIND.items()
    for name, function in functions.items()
    for bits in (32, 64)
}
ATOMICS["pk_add_f16"] = Atomic(U32, _packed_add(F16))
ATOMICS["pk_add_bf16"] = Atomic(U32, _packed_add(np.dtype(ml_dtypes.bfloat16)))
for _type in ("u32", "u64"):
    # Memory instructions take the new value first, and the LDS's take the expected one first.
    ATOMICS[f"cmpswap_{_type}"] = Atomic(
        TYPES[_type], lambda old, new, expected: np.where(old == expected, new, old), 2
    )
    ATOMICS[f"cmpst_{_type}"] = Atomic(
        TYPES[_type], lambda old, expected, new: np.where(old == expected, new, old), 2
    )
