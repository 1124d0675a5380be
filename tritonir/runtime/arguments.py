"""Kernel arguments and their types, as Triton's JIT and launchers want them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from tritonir.diagnostics import TritonIRError
from tritonir.ir import PointerType, Type

_TRITON_NAMES = {
    "f16": "fp16",
    "f32": "fp32",
    "f64": "fp64",
    "f8E4M3FN": "fp8e4nv",
    "f8E4M3FNUZ": "fp8e4b8",
    "f8E5M2": "fp8e5",
    "f8E5M2FNUZ": "fp8e5b16",
}
_ELEMENT_BYTES = {
    **{f"{kind}{8 * size}": size for kind in "iuf" for size in (2, 4, 8)},
    **dict.fromkeys(("i1", "i8", "u8", "f8E4M3FN", "f8E4M3FNUZ", "f8E5M2", "f8E5M2FNUZ"), 1),
    "bf16": 2,
}


def triton_type_name(type_: Type | str) -> str:
    """As in a kernel's signature: `*fp16` for `!tt.ptr<f16>`."""
    if isinstance(type_, PointerType):
        return "*" + triton_type_name(type_.pointee)
    return _TRITON_NAMES.get(str(type_), str(type_))


@dataclass(frozen=True)
class Example:
    """Stands for a tensor argument without allocating one: `Example("f16", 2**32)`.

    `elements` is the size of its whole storage, and `start` the element that it points to.
    """

    dtype: str
    elements: int
    start: int = 0

    def __post_init__(self) -> None:
        if self.dtype not in _ELEMENT_BYTES:
            known = ", ".join(_ELEMENT_BYTES)
            raise TritonIRError(f"unknown element type {self.dtype!r}: choose from {known}")


@dataclass(frozen=True)
class TensorArgument:
    """The three things that Triton asks of a tensor."""

    dtype: object
    address: int
    storage_bytes: int

    def data_ptr(self) -> int:
        return self.address

    def ptr_range(self) -> int:
        return self.storage_bytes


def as_jit_argument(value: Any) -> Any:
    """Arrays and examples as the JIT wants tensors. Allocations count as aligned, as on a GPU."""
    if isinstance(value, Example):
        dtype, size = _TRITON_NAMES.get(value.dtype, value.dtype), _ELEMENT_BYTES[value.dtype]
        return TensorArgument(dtype, value.start * size, value.elements * size)
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(as_jit_argument, value))
    if hasattr(value, "__array_interface__") and not hasattr(value, "data_ptr"):
        if value.ndim == 0 and not hasattr(value, "__len__"):  # a NumPy scalar
            return value.item()
        storage = value.base if hasattr(value.base, "__array_interface__") else value
        start = value.__array_interface__["data"][0] - storage.__array_interface__["data"][0]
        return TensorArgument(value.dtype.name, start, storage.nbytes)
    return value
