"""The arguments of a real launch, as the entries of a launch file."""

from __future__ import annotations

import hashlib
import io
import sys
from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

import numpy as np

from tritonir.diagnostics import TritonIRError
from tritonir.launches.launch_file import dtype_spelt
from tritonir.launches.python_arguments import descriptor_of

_MOST_INDEX_BYTES = 4 << 20
_MOST_VALUES_LISTED = 256


class RecordedArguments:
    """`shape` tells launches apart without their floats and contents. `sizes` may grow in a run.

    Only `read_indices` touches a tensor's memory, and so waits for the GPU.
    """

    def __init__(self, signature: Mapping[str, Any], values: Sequence[Any]) -> None:
        self.sizes: list[int] = []
        self._storages: dict[int, str] = {}
        self._indices: list[tuple[dict[str, Any], Any]] = []
        if len(values) != len(signature):
            signature = {name: type_ for name, type_ in signature.items() if type_ != "constexpr"}
        given = zip(signature.items(), values, strict=True)
        entries = {name: self._entry(name, type_, value) for (name, type_), value in given}
        self.entries = {name: entry for name, entry in entries.items() if entry is not None}
        self.shape = repr(
            [e for name, e in self.entries.items() if signature[name][:2] not in ("fp", "bf")]
        )

    @property
    def has_indices(self) -> bool:
        return bool(self._indices)

    def read_indices(self) -> dict[str, bytes]:
        """Adds the contents of small integer tensors to `entries`, and gives their files."""
        files = {}
        for entry, tensor in self._indices if self._indices and not _is_capturing() else ():
            raw = tensor.new_empty(0, dtype=sys.modules["torch"].uint8).set_(
                tensor.untyped_storage()
            )
            dtype = dtype_spelt(entry["dtype"])
            data = raw.cpu().numpy()[: entry["elements"] * dtype.itemsize].view(dtype)
            if len(data) <= _MOST_VALUES_LISTED:
                entry["values"] = data.tolist()
                continue
            saved = io.BytesIO()
            np.save(saved, data)
            entry["file"] = f"{hashlib.sha256(saved.getvalue()).hexdigest()[:12]}.npy"
            files[entry["file"]] = saved.getvalue()
        return files

    def _entry(self, name: str, type_: Any, value: Any) -> Any:
        if isinstance(type_, tuple):
            items = enumerate(zip(type_, value, strict=True))
            return [self._entry(f"{name}.{number}", *item) for number, item in items]
        if type_ == "constexpr":
            return None
        if descriptor := descriptor_of(value):
            element = type_.partition("<")[2].partition("[")[0]
            buffer = self._buffer(name, element, value.base)
            return {"buffer": buffer, "descriptor": descriptor.to_json()}
        if type_.startswith("*") and value is not None and not isinstance(value, int):
            return {"buffer": self._buffer(name, type_.lstrip("*k"), value)}
        if type_[:2] in ("fp", "bf"):
            return float(value) if isfinite(value) else {"float": str(float(value))}
        self.sizes.append(int(value or 0))
        return self.sizes[-1]

    def _buffer(self, name: str, element: str, tensor: Any) -> dict[str, Any]:
        element = "i1" if element == "u1" else element
        dtype = dtype_spelt(element)
        # `triton.reinterpret` wraps a tensor.
        tensor = tensor.base if type(tensor).__name__ == "TensorWrapper" else tensor
        is_torch = hasattr(tensor, "untyped_storage")
        if is_torch:
            address, size = tensor.untyped_storage().data_ptr(), tensor.untyped_storage().nbytes()
        elif hasattr(tensor, "ptr_range"):
            address, size = tensor.data_ptr(), tensor.ptr_range()
        else:
            raise TritonIRError(f"{name} is a {type(tensor).__name__}, whose size is not known")
        start = max(tensor.data_ptr() - address, 0) // dtype.itemsize
        entry: dict[str, Any] = {"dtype": element, **({"start": start} if start else {})}
        self.sizes.append(size)
        if size and self._storages.setdefault(address, name) != name:
            return {"view_of": self._storages[address], **entry}
        entry["elements"] = -(-size // dtype.itemsize)
        if (
            is_torch
            and dtype.kind in "biu"
            and 0 < size <= _MOST_INDEX_BYTES
            and not size % dtype.itemsize
        ):
            self._indices.append((entry, tensor))
        return entry


def _is_capturing() -> bool:
    """A copy to the host would break the capture of a CUDA graph."""
    cuda = sys.modules["torch"].cuda
    return bool(cuda.is_initialized() and cuda.is_current_stream_capturing())
