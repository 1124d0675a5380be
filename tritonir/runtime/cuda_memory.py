"""A launch's buffers on an NVIDIA GPU.

Contents are made on the GPU and compared there, so that of a 16 GiB buffer only one period of its
pattern goes up, and only the elements that changed come back.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch

from tritonir.launches.allocation import Allocation, Buffer
from tritonir.launches.launch import Launch
from tritonir.launches.memory import Memory
from tritonir.runtime.descriptors import launcher_arguments

_CHUNK_ELEMENTS = 1 << 26
_MOST_BYTES_COPIED_WHOLE = 1 << 28
_GIB = 1 << 30


class DeviceMemory:
    """The buffers with their initial contents. `device` is torch's name for where they lie."""

    def __init__(self, launch: Launch, device: str = "cuda") -> None:
        self._launch = launch
        self._device = device
        try:
            self._tensors = {buffer: self._filled(buffer) for buffer in launch.buffers}
        except torch.OutOfMemoryError:
            total = sum(buffer.size for buffer in launch.buffers) / _GIB
            message = f"the buffers take {total:.1f} GiB, which is more than the GPU has free"
            raise launch.error(message, "--device cpu needs only what is touched") from None
        for buffer, tensor in self._tensors.items():
            if buffer.targets:
                addresses = [self._tensors[target].data_ptr() for target in buffer.targets]
                tensor[: len(addresses)] = torch.tensor(addresses, dtype=torch.int64)

    def arguments(self) -> list[Any]:
        places = {buffer: tensor.data_ptr() for buffer, tensor in self._tensors.items()}
        return launcher_arguments(self._launch, places)

    def download(self) -> Memory:
        memory = self._launch.allocate()
        for buffer, allocation in zip(self._tensors, memory.allocations.values(), strict=True):
            if not buffer.targets:
                self._download(buffer, allocation)
        return memory

    def _chunk(self, buffer: Buffer) -> Any:
        """The initial contents of the buffer's first chunk, which all the others repeat."""
        bits = np.array(buffer.pattern.view(f"i{buffer.dtype.itemsize}"))
        period = max(len(bits), 1)
        periods = -(-min(buffer.elements, _CHUNK_ELEMENTS) // period)
        return torch.from_numpy(bits).to(self._device).repeat(max(periods, 1))

    def _filled(self, buffer: Buffer) -> Any:
        chunk = self._chunk(buffer)
        # An empty tensor would have the address 0.
        tensor = torch.empty(max(buffer.elements, 1), dtype=chunk.dtype, device=self._device)
        for _, part in _parts(tensor[: buffer.elements], chunk):
            part.copy_(chunk[: len(part)])
        return tensor

    def _download(self, buffer: Buffer, allocation: Allocation) -> None:
        chunk, tensor = self._chunk(buffer), self._tensors[buffer][: buffer.elements]
        for start, part in _parts(tensor, chunk):
            changed = (part != chunk[: len(part)]).nonzero().ravel()
            if len(changed) > buffer.elements // 8 and buffer.size <= _MOST_BYTES_COPIED_WHOLE:
                allocation.replace(tensor.cpu().numpy())
                return
            if len(changed):
                allocation.scatter(changed.cpu().numpy() + start, part[changed].cpu().numpy())


def _parts(tensor: Any, chunk: Any) -> list[tuple[int, Any]]:
    size = max(len(chunk), 1)
    return [(start, tensor[start : start + size]) for start in range(0, len(tensor), size)]
