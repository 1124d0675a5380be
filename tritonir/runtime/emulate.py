"""`--device emulator`: compile a module for gfx942 and execute the assembly on NumPy."""

from __future__ import annotations

import numpy as np

from tritonir.diagnostics import TritonIRError
from tritonir.emulator import load_kernel
from tritonir.emulator.assembly import ARCHITECTURE
from tritonir.interpreter.runs import RunOptions, RunResult
from tritonir.ir import Module
from tritonir.launches.descriptors import block_of
from tritonir.launches.dtypes import dtype_of
from tritonir.launches.launch import Launch
from tritonir.runtime.compiler import CompiledModule, compile_module


def run_on_emulator(module: Module, launch: Launch, options: RunOptions) -> RunResult:
    if options.bench:
        raise TritonIRError("the emulator counts instructions and cannot time a kernel")
    return run_compiled(compile_module(module, ARCHITECTURE, until="amdgcn"), launch, options)


def run_compiled(compiled: CompiledModule, launch: Launch, options: RunOptions) -> RunResult:
    if compiled.metadata.get("global_scratch_size"):
        raise TritonIRError("the emulator has no global scratch memory, which this kernel needs")
    if any(block_of(parameter.type) for parameter in compiled.module.kernel.arguments):
        raise TritonIRError("the emulator takes descriptors only in TTGIR made for gfx942")
    kernel, memory = load_kernel(compiled.artifacts["amdgcn"]), launch.allocate()
    parameters = compiled.module.kernel.arguments
    arguments = [
        np.array(value).astype(dtype_of(parameter.type)).tobytes()
        for value, parameter in zip(launch.values(memory), parameters, strict=True)
    ]
    # Triton adds pointers to scratch memory for its instrumentation, which stay null.
    arguments += [bytes(added.size) for added in kernel.arguments[len(arguments) :]]
    counts = kernel.run(
        arguments,
        grid=launch.grid,
        workgroup_size=compiled.metadata["num_warps"] * compiled.target.warp_size,
        lds_bytes=compiled.metadata["shared"],
        memory=memory,
        programs=options.each_program(launch.grid),
    )
    return RunResult(memory, f"the {ARCHITECTURE} emulator", counts=counts)
