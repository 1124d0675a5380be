"""The stand-in's GPU. library.c calls these functions with numbers and addresses."""

import ctypes
import inspect

import numpy as np

from tritonir.emulator import load_kernel
from tritonir.launches.allocation import Buffer
from tritonir.launches.memory import Memory

TO_DEVICE, TO_HOST, WITHIN_DEVICE = 1, 2, 3

buffers: list[Buffer] = []
"""All that were ever allocated, since a buffer's address depends on those before it."""
live: dict[int, np.ndarray] = {}
modules = []
launched: list[str] = []
"""The assembly of each launch so far."""


def allocate(size):
    buffers.append(Buffer(f"allocation {len(buffers)}", size, np.zeros(size, np.uint8)))
    address = Memory(buffers).allocations[buffers[-1]].address
    live[address] = buffers[-1].pattern
    return address


def free(address):
    del live[address]


def is_device_address(address):
    return any(0 <= address - start <= len(contents) for start, contents in live.items())


def copy(to, source, size, kind):
    to = to if kind == TO_HOST else _host_address(to, size)
    source = source if kind == TO_DEVICE else _host_address(source, size)
    ctypes.memmove(to, source, size)


def _host_address(address, size):
    for start, contents in live.items():
        if 0 <= address - start <= len(contents) - size:
            return contents.ctypes.data + address - start
    raise ValueError(f"no allocation holds {size} bytes at {address:#x}")


def load_module(image):
    """The emulator reads assembly, so take it from the kernel that is loading this binary."""
    callers = (frame.frame.f_locals.get("self") for frame in inspect.stack(0))
    kernel = next(caller for caller in callers if hasattr(caller, "asm"))
    binary = kernel.asm["hsaco"]
    if not binary.startswith(b"\x7fELF") or ctypes.string_at(image, len(binary)) != binary:
        raise ValueError("this is not the kernel's code object")
    modules.append((load_kernel(kernel.asm["amdgcn"]), kernel.asm["amdgcn"]))
    return len(modules)


def find_function(module, name):
    if modules[module - 1][0].name != name:
        raise ValueError(f"the module has no function {name}")
    return module


def launch(function, grid, threads, shared_bytes, parameters):
    kernel, assembly = modules[function - 1]
    places = (ctypes.c_void_p * len(kernel.arguments)).from_address(parameters)
    pairs = zip(places, kernel.arguments, strict=True)
    arguments = [ctypes.string_at(place, argument.size) for place, argument in pairs]
    memory = Memory(buffers)
    kernel.run(arguments, grid=grid, workgroup_size=threads, lds_bytes=shared_bytes, memory=memory)
    for buffer, allocation in memory.allocations.items():
        indices, values = allocation.writes()
        buffer.pattern[indices] = values
    launched.append(assembly)


def launch_count():
    return len(launched)
