"""The storage behind a NumPy array or a torch tensor, seen as one flat array."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from tritonir.diagnostics import TritonIRError
from tritonir.launches.allocation import Allocation
from tritonir.launches.dtypes import DTYPES, Array, DType

_BY_NUMPY_NAME = {dtype.name: dtype for dtype in DTYPES.values()}


class HostStorage(NamedTuple):
    """`array` is the storage itself, or a copy of `device_bytes` if that lives on a GPU."""

    key: int
    array: Array
    device_bytes: Any = None

    def update(self, allocation: Allocation) -> None:
        indices, values = allocation.writes()
        replaced = not np.may_share_memory(allocation.pattern, self.array)
        if replaced and _bytes_differ(allocation.pattern, self.array):
            indices, values = np.arange(len(self.array)), allocation.read()
        if not len(indices):
            return
        if not self.array.flags.writeable:
            raise TritonIRError(f"the kernel writes to {allocation.buffer.name}, a read-only array")
        self.array[indices] = values
        if self.device_bytes is not None:
            import torch

            self.device_bytes[: self.array.nbytes] = torch.from_numpy(self.array.view(np.uint8))


def _bytes_differ(left: Array, right: Array) -> bool:
    return not np.array_equal(left.view(np.uint8), right.view(np.uint8))


def storage_of(argument: Any, what: str) -> tuple[HostStorage, int, DType]:
    """The whole storage, the byte at which the argument starts in it, and its element type."""
    is_tensor = hasattr(argument, "untyped_storage")
    if not is_tensor and not isinstance(argument, np.ndarray):
        kind = type(argument).__name__
        raise TritonIRError(f"{what} is a {kind}: pass a number, a NumPy array or a torch tensor")
    dtype = _BY_NUMPY_NAME.get(str(argument.dtype).removeprefix("torch."))
    if dtype is None:
        raise TritonIRError(f"{what} has elements of type {argument.dtype}, which Triton lacks")
    storage, offset = (_of_tensor if is_tensor else _of_array)(argument, dtype)
    return storage, offset, dtype


def _of_tensor(tensor: Any, dtype: DType) -> tuple[HostStorage, int]:
    import torch

    storage = tensor.untyped_storage()
    raw = torch.empty(0, dtype=torch.uint8, device=tensor.device).set_(storage)
    on_device = None if raw.device.type == "cpu" else raw
    found = HostStorage(storage.data_ptr(), _viewed(raw.cpu().numpy(), dtype), on_device)
    return found, tensor.storage_offset() * dtype.itemsize


def _of_array(array: Array, dtype: DType) -> tuple[HostStorage, int]:
    root = array
    link: Any = array.base
    while link is not None:
        if isinstance(link, np.ndarray):
            root = link
        elif hasattr(link, "untyped_storage"):
            storage, _ = _of_tensor(link, dtype)
            return storage, array.ctypes.data - storage.key
        link = getattr(link, "base", None)
    root = np.atleast_1d(root)
    rising = root[tuple(slice(None, None, -1 if step < 0 else 1) for step in root.strides)]
    reach = sum((size - 1) * step for size, step in zip(rising.shape, rising.strides, strict=True))
    elements = reach // root.itemsize + 1 if root.size else 0
    bits = rising.view(f"V{root.itemsize}")
    flat = as_strided(bits, (elements,), (root.itemsize,)).view(np.uint8)
    start = flat.ctypes.data
    return HostStorage(start, _viewed(flat, dtype)), array.ctypes.data - start


def _viewed(raw: Array, dtype: DType) -> Array:
    return raw[: len(raw) - len(raw) % dtype.itemsize].view(dtype)
