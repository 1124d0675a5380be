"""Runs any module on an NVIDIA GPU, through Triton's CUDA back end and on torch's memory."""

from __future__ import annotations

import contextvars
import ctypes
import importlib
from collections.abc import Callable, Sequence
from subprocess import CalledProcessError
from typing import Any

from tritonir import syntax
from tritonir.diagnostics import Diagnostic, TritonIRError
from tritonir.interpreter.checks import condition_failures, mark_failures
from tritonir.interpreter.runs import RunOptions, RunResult
from tritonir.ir import Module
from tritonir.launches.arguments import Grid, as_grid
from tritonir.launches.conditions import launch_condition
from tritonir.launches.descriptors import block_of
from tritonir.launches.launch import Launch
from tritonir.launches.python_arguments import descriptor_of, flattened, unpacked
from tritonir.launches.storage import STORAGE_FIGURES, bytes_after, bytes_before
from tritonir.runtime.compiler import CompiledModule, compile_module, warn_of_new_layouts
from tritonir.runtime.devices import LaunchError
from tritonir.runtime.installed import require_triton
from tritonir.targets import Target, target_of
from tritonir.transforms.retarget import retarget

_DEFAULT_STAGES = 3
_LARGEST_GRID_HEIGHT = 65535
_WITHOUT_A_GPU = (
    "with no GPU, use --device cpu; tritonir-compile --target cuda:90 needs none either"
)


def require_cuda() -> Any:
    """The torch module, or an error that says what is missing."""
    require_triton("running on an NVIDIA GPU")
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        message = "running on CUDA needs an NVIDIA GPU and its driver, but libcuda.so.1 is missing"
        raise _missing(message, "install NVIDIA's driver", _WITHOUT_A_GPU) from None
    try:
        torch = importlib.import_module("torch")
    except ImportError:
        message = "running on CUDA needs PyTorch, which is missing"
        raise _missing(message, "install it with: pip install torch") from None
    if torch.version.cuda is None:
        message = f"PyTorch {torch.__version__} was built without CUDA"
        raise _missing(message, "install a CUDA build of it: pip install --force-reinstall torch")
    if not torch.cuda.is_available():
        message = "NVIDIA's driver is installed, but PyTorch finds no GPU that it can use"
        raise _missing(message, "check nvidia-smi and CUDA_VISIBLE_DEVICES", _WITHOUT_A_GPU)
    return torch


def _missing(message: str, *notes: str) -> TritonIRError:
    return TritonIRError(Diagnostic(message, notes=notes))


def compile_to_fit(module: Module, target: Target, **options: Any) -> CompiledModule:
    """Compile with the most pipeline stages, up to `num_stages`, that shared memory holds."""
    own = target_of(module)
    has_stages_fixed = own is not None and own.backend == "cuda"
    most = options.pop("num_stages", _DEFAULT_STAGES)
    for stages in [most] if has_stages_fixed else range(max(most, 1), 0, -1):
        compiled = compile_module(module, target, num_stages=stages, **options)
        if compiled.metadata["shared"] <= target.shared_memory_bytes:
            return compiled
    needs = f"@{compiled.name} needs {compiled.metadata['shared']} bytes of shared memory"
    message = f"{needs}, but {target} has {target.shared_memory_bytes}"
    raise TritonIRError(Diagnostic(message, module.filename))


class CudaKernel:
    """A module compiled for the current GPU: `CudaKernel(module)[grid](*arguments)` launches it.

    There is one argument for each of the kernel's in the IR: a torch tensor on the GPU, or a
    number. A tuple stands for its elements, and a `TensorDescriptor` also for the sizes and
    strides that follow it. `options` are Triton's, such as `num_stages`. For `narrow_dots`
    see `retarget`. The module is not changed.
    """

    def __init__(self, module: Module, *, narrow_dots: bool = False, **options: Any) -> None:
        major, minor = require_cuda().cuda.get_device_capability()
        from tritonir.runtime.launcher import load_kernel

        self._function = module.kernel
        self._takes_descriptors = any(block_of(value.type) for value in self._function.arguments)
        condition = launch_condition(self._function)
        inputs = condition.inputs if condition else ()
        self._placed = {symbol.number for symbol in inputs if symbol.kind in STORAGE_FIGURES}
        target = Target("cuda", f"{major}{minor}")
        if narrow_dots:
            if (own := target_of(module)) and own.backend != "cuda":
                warn_of_new_layouts(module, target, "they are another vendor's")
            module = syntax.parse(str(module), filename=module.filename, version=module.version)
            retarget(module, target, narrow_dots=True)
        self.compiled = compile_to_fit(module, target, **options)
        self._kernel = load_kernel(self.compiled)

    def __getitem__(self, grid: int | Sequence[int]) -> Callable[..., None]:
        sizes = as_grid(grid)
        start, accepted = self._starter(sizes), None

        def launch(*arguments: Any) -> None:
            nonlocal accepted
            given = unpacked(arguments)
            plain = tuple(map(_base_of, flattened(given))) if self._takes_descriptors else given
            numbers = tuple(arg.data_ptr() if hasattr(arg, "data_ptr") else arg for arg in plain)
            places = [
                (bytes_before(plain[n]), bytes_after(plain[n]))
                for n in self._placed
                if n < len(plain)
            ]
            if (numbers, places) != accepted:
                self._check(Launch(sizes, tuple(plain)), Launch(sizes, numbers))
                accepted = numbers, places
            start(*given)

        return launch

    def _starter(self, grid: Grid) -> Callable[..., None]:
        if max(grid[1:]) > _LARGEST_GRID_HEIGHT:
            raise TritonIRError(f"CUDA allows at most {_LARGEST_GRID_HEIGHT} programs in y and z")
        try:
            start: Callable[..., None] = self._kernel[grid]
        except CalledProcessError:
            note = "install a C compiler and Python's headers, as in: apt install gcc python3-dev"
            raise _missing("Triton could not build its launcher", note) from None
        return _with_scratch(start) if self.compiled.metadata.get("global_scratch_size") else start

    def _check(self, launch: Launch, as_numbers: Launch) -> None:
        """The code relies on its marks and its condition, and would be silently wrong."""
        kernel, given = self._function, len(launch.arguments)
        if given != len(kernel.arguments):
            names = ", ".join(map(kernel.argument_name, range(len(kernel.arguments))))
            raise TritonIRError(f"@{kernel.name} takes ({names}), but got {given} arguments")
        if reports := condition_failures(kernel, launch) + mark_failures(kernel, as_numbers):
            raise LaunchError(reports)


def _base_of(argument: Any) -> Any:
    return argument.base if descriptor_of(argument) else argument


def _with_scratch(start: Callable[..., None]) -> Callable[..., None]:
    """A kernel that makes descriptors keeps them in memory that the host must allocate."""
    import torch
    import triton

    def allocate(size: int, alignment: int, stream: int | None) -> Any:
        return torch.empty(size, dtype=torch.int8, device="cuda")

    def start_with_allocator(*arguments: Any) -> None:
        triton.set_allocator(allocate)
        start(*arguments)

    # The allocator is a context variable, so the user's own is left as it is.
    return lambda *arguments: contextvars.copy_context().run(start_with_allocator, *arguments)


def run_on_cuda(module: Module, launch: Launch, options: RunOptions) -> RunResult:
    """Run the whole grid once, and then time it if `options.bench` asks."""
    torch = require_cuda()
    from triton.errors import TritonError
    from triton.testing import do_bench

    from tritonir.runtime.cuda_memory import DeviceMemory

    kernel = CudaKernel(module)
    name = torch.cuda.get_device_name()
    try:
        device = DeviceMemory(launch)
        # The launch was admitted while its buffers were known, which bare addresses would hide.
        start, arguments = kernel._starter(launch.grid), device.arguments()
        start(*arguments)
        torch.cuda.synchronize()
        result = RunResult(device.download(), name)
        if options.bench:
            milliseconds = do_bench(lambda: start(*arguments), return_mode="all")
            result.times = [time / 1000 for time in milliseconds]
    except (RuntimeError, TritonError) as error:
        reason = str(error).partition("\n")[0]
        message = f"@{kernel.compiled.name} failed on the {name}: {reason}"
        note = "--device cpu names the access or assertion at fault, if there is one"
        raise TritonIRError(Diagnostic(message, module.filename, notes=(note,))) from None
    return result
