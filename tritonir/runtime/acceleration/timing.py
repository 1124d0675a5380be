"""Times and compares kernels on a real launch's arguments, without changing any of its tensors."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from statistics import median
from typing import Any, NamedTuple

from tritonir.analysis.flow.origins import PointerOrigins
from tritonir.dialects import access_of, is_opaque, is_pure
from tritonir.ir import Module
from tritonir.runtime.acceleration.host import Call

# Clearing this much empties any card's cache, and keeps it busy while a launch is queued.
_FLUSH_BYTES = 256 << 20
_ROUNDS = 7
# Outputs are compared in parts, to bound the memory. A part's largest number sets its scale.
_PART_ELEMENTS = 1 << 23
_ROUNDING_UNITS, _LEAST_TOLERANCE = 4, 0.01
_FOREIGN_CODE = ("tt.elementwise_inline_asm", "tt.extern_elementwise")


class Effects(NamedTuple):
    """The positions of the IR's arguments that the kernel reads, and that it writes."""

    read: list[int]
    written: list[int]


def effects_of(module: Module) -> Effects | None:
    """None if a run could be noticed or could hang, even on copies of what it writes."""
    origins = PointerOrigins(module.kernel)
    usages = [origins.usage(index) for index in range(len(module.kernel.arguments))]
    for op in module.walk():
        access = access_of(op)
        if op.name == "tt.print" or is_opaque(op) or (op.name in _FOREIGN_CODE and not is_pure(op)):
            return None
        if access and access.writes and not _is_from_arguments(access.address, origins, module):
            return None
        polls = access and (access.is_atomic or op.attr("isVolatile"))
        if polls and any(outer.name == "scf.while" for outer in op.ancestors()):
            return None
    if any(usage.escapes for usage in usages):
        return None
    read = [index for index, usage in enumerate(usages) if usage.read]
    return Effects(read, [index for index, usage in enumerate(usages) if usage.written])


def _is_from_arguments(address: Any, origins: PointerOrigins, module: Module) -> bool:
    """A pointer that was made from a number may be mixed in anywhere."""
    return bool(origins.arguments(address)) and not module.walk("tt.int_to_ptr")


def is_capturing() -> bool:
    """While a CUDA graph is captured, nothing may be timed or loaded."""
    torch = sys.modules.get("torch")
    return bool(torch and torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing())


def can_time(values: Sequence[Any], effects: Effects | None, stream: int) -> bool:
    torch = sys.modules.get("torch")
    if torch is None or effects is None or torch.are_deterministic_algorithms_enabled():
        return False
    tensors = [values[index] for index in {*effects.read, *effects.written}]
    if not all(type(t) in (torch.Tensor, torch.nn.Parameter) and t.is_cuda for t in tensors):
        return False
    storages = _storages(values, effects.written).values()
    needed = _FLUSH_BYTES + sum(storage.nbytes() for storage in storages)
    spare = (
        torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved() - torch.cuda.memory_allocated()
    )
    is_aligned = all(storage.data_ptr() % 16 == 0 for storage in storages)
    return is_aligned and 2 * needed < spare and stream == torch.cuda.current_stream().cuda_stream


def _storages(values: Sequence[Any], positions: list[int]) -> dict[int, Any]:
    storages = (values[index].untyped_storage() for index in positions)
    return {storage.data_ptr(): storage for storage in storages}


class Stopwatch:
    """`call` is the launch with a copy in place of each storage that the kernel writes.

    `bandwidth` is the card's, in bytes a second, once something has been timed.
    """

    def __init__(self, call: Call, values: Sequence[Any], effects: Effects, stream: int) -> None:
        self.stream = stream
        self._torch = torch = sys.modules["torch"]
        read, self._copies, self._stale = _storages(values, effects.read), {}, []
        for address, storage in _storages(values, effects.written).items():
            original = torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage)
            self._copies[address] = torch.empty_like(original)
            self._stale += [(self._copies[address], original)] * (address in read)
        self._outputs = [self._whole_copy(values[index]) for index in effects.written]
        self._flush = torch.empty(_FLUSH_BYTES // 4, dtype=torch.int32, device="cuda")
        self.call = self._copied(tuple(call))
        self.bytes = sum(values[index].nbytes for index in (*effects.read, *effects.written))
        self.bandwidth = 0.0

    def _copied(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self._copied, value))
        is_tensor = isinstance(value, self._torch.Tensor) and value.is_cuda
        copy = self._copies.get(value.untyped_storage().data_ptr()) if is_tensor else None
        if copy is None:
            return value
        view = self._torch.empty(0, dtype=value.dtype, device=value.device)
        return view.set_(
            copy.untyped_storage(), value.storage_offset(), value.shape, value.stride()
        )

    def _whole_copy(self, tensor: Any) -> Any:
        copy = self._copies[tensor.untyped_storage().data_ptr()]
        return copy[: len(copy) - len(copy) % tensor.element_size()].view(tensor.dtype)

    def agree(self, first: Callable[[Call], None], second: Callable[[Call], None]) -> bool:
        """Whether two launches leave the same integers, and the same floats but for rounding."""
        expected = [output.clone() for output in self._outputs_of(first)]
        pairs = zip(expected, self._outputs_of(second), strict=True)
        parts = ((a.split(_PART_ELEMENTS), b.split(_PART_ELEMENTS)) for a, b in pairs)
        return all(all(map(self._is_close, *both)) for both in parts)

    def _outputs_of(self, launch: Callable[[Call], None]) -> list[Any]:
        for copy in self._copies.values():
            copy.zero_()
        self._timed(launch)
        return self._outputs

    def _is_close(self, expected: Any, found: Any) -> bool:
        torch = self._torch
        if torch.equal(expected.view(torch.uint8), found.view(torch.uint8)):
            return True
        if not expected.is_floating_point():
            return False
        tolerance = max(_LEAST_TOLERANCE, _ROUNDING_UNITS * torch.finfo(expected.dtype).eps)
        expected, found = (each.double().nan_to_num(0, 0, 0) for each in (expected, found))
        return bool((expected - found).abs().max() <= tolerance * expected.abs().max())

    def seconds(self, launches: Sequence[Callable[[Call], None]]) -> list[float]:
        """The median time of each. They take turns, and each starts from the launch's contents."""
        rounds = [[self._timed(launch) for launch in launches] for _ in range(1 + _ROUNDS)][1:]
        rounds[-1][-1][-1].synchronize()
        flushes = (flush.elapsed_time(start) for timed in rounds for flush, start, _ in timed)
        self.bandwidth = _FLUSH_BYTES / (min(flushes) / 1e3)
        each = zip(*rounds, strict=True)
        return [median(start.elapsed_time(end) for _, start, end in own) / 1e3 for own in each]

    def _timed(self, launch: Callable[[Call], None]) -> list[Any]:
        events = [self._torch.cuda.Event(enable_timing=True) for _ in range(3)]
        for copy, original in self._stale:
            copy.copy_(original)
        events[0].record()
        self._flush.zero_()
        events[1].record()
        launch(self.call)
        events[2].record()
        return events
