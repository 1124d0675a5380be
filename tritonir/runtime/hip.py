"""Runs a module on an AMD GPU, through Triton's HIP back end, driver and launcher."""

from __future__ import annotations

import contextlib
import functools
import subprocess
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tritonir.diagnostics import Diagnostic, TritonIRError
from tritonir.interpreter.runs import RunOptions, RunResult
from tritonir.ir import Module
from tritonir.launches.allocation import Allocation, Buffer
from tritonir.launches.dtypes import Array, unsigned_dtype
from tritonir.launches.launch import Launch
from tritonir.runtime.compiler import compile_module
from tritonir.runtime.descriptors import launcher_arguments
from tritonir.runtime.hip_library import HipLibrary
from tritonir.runtime.installed import require_triton

_CHUNK_ELEMENTS = 1 << 24
_BENCH_SECONDS = 0.1
_FEWEST_TIMINGS, _MOST_TIMINGS = 5, 1000


def run_on_hip(module: Module, launch: Launch, options: RunOptions) -> RunResult:
    """Run the whole grid once, and then time it if `options.bench` asks."""
    require_triton("running on an AMD GPU")
    hip = HipLibrary()
    from triton.errors import TritonError

    from tritonir.runtime.hip_driver import active_driver
    from tritonir.runtime.launcher import load_kernel

    try:
        with active_driver(hip) as driver:
            arch = driver.get_current_target().arch
            compiled = compile_module(module, arch)
            if compiled.metadata.get("global_scratch_size"):
                raise RuntimeError("it needs global scratch memory, which only the JIT provides")
            kernel = load_kernel(compiled)
            try:
                return _run(hip, kernel, launch, options, f"{hip.device_name()} ({arch})")
            finally:
                _unload(driver, kernel)
    except (RuntimeError, TritonError, subprocess.CalledProcessError) as error:
        cause = str(error).partition("\n")[0]
        message = f"@{module.kernel.name} failed on HIP: {cause}"
        note = "--device cpu names the access or assertion at fault, if there is one"
        raise TritonIRError(Diagnostic(message, module.filename, notes=(note,))) from None


def _run(
    hip: HipLibrary, kernel: Any, launch: Launch, options: RunOptions, device: str
) -> RunResult:
    from tritonir.runtime.hip_driver import start_kernel

    result = RunResult(launch.allocate(), device)
    allocations = result.memory.allocations
    with contextlib.ExitStack() as stack:
        places = {buffer: stack.enter_context(hip.allocated(buffer.size)) for buffer in allocations}
        for allocation in allocations.values():
            _upload(hip, allocation, places)
        arguments = launcher_arguments(launch, places)
        start = functools.partial(start_kernel, kernel, launch.grid, arguments)
        start()
        hip.synchronize()
        for buffer, allocation in allocations.items():
            if not buffer.targets:
                _download(hip, allocation, places[buffer])
        if options.bench:
            result.times = _timings(hip, start)
    return result


def _unload(driver: Any, kernel: Any) -> None:
    """Left to the kernel's destructor, this would go to whichever driver is active by then."""
    if kernel.module is not None and hasattr(driver.utils, "unload_module"):
        with contextlib.suppress(RuntimeError):  # After a fault, every call fails.
            driver.utils.unload_module(kernel.module)
    kernel.module = None


def _chunks(allocation: Allocation) -> Iterator[tuple[int, Array]]:
    """Each chunk's first element and initial bits. Whole periods, so one array serves them all."""
    elements, period = allocation.buffer.elements, max(len(allocation.pattern), 1)
    length = max(_CHUNK_ELEMENTS // period, 1) * period
    bits = allocation.read(0, min(length, elements)).view(unsigned_dtype(allocation.dtype))
    for start in range(0, elements, length):
        yield start, bits[: elements - start]


def _upload(hip: HipLibrary, allocation: Allocation, places: dict[Buffer, int]) -> None:
    buffer = allocation.buffer
    if buffer.targets:
        hip.upload(places[buffer], np.array([places[to] for to in buffer.targets], np.uint64))
        return
    for start, bits in _chunks(allocation):
        hip.upload(places[buffer] + start * bits.itemsize, bits)


def _download(hip: HipLibrary, allocation: Allocation, address: int) -> None:
    """Keep only what changed, so that a huge buffer costs the host little."""
    for start, before in _chunks(allocation):
        after = np.empty_like(before)
        hip.download(address + start * before.itemsize, after)
        changed = np.flatnonzero(after != before)
        if len(changed):
            allocation.scatter(changed + start, after[changed])


def _timings(hip: HipLibrary, start: Callable[[], object]) -> list[float]:
    times: list[float] = []
    while len(times) < (_MOST_TIMINGS if sum(times) < _BENCH_SECONDS else _FEWEST_TIMINGS):
        times.append(hip.seconds_taken(start))
    return times
