"""Ways to run a host wrapper's launches through tritonir: pass one as its `run` argument."""

from dataclasses import dataclass, field

import torch

import tritonir
from testdata.calls import run_natively
from tritonir import CudaKernel, launch_condition

BUFFER_OPS = "buffer-ops{guard=launch}"

ELEMENT_TYPES = {
    torch.float32: "f32",
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.float8_e4m3fn: "f8E4M3FN",
    torch.float8_e5m2: "f8E5M2",
    torch.int32: "i32",
    torch.uint8: "u8",
}


def ttgir(call, target, *, large=False):
    """The call's module. `large` compiles it as if every tensor were a view of over 2 GiB."""
    args = dict(call.args_for(amd=target.startswith("gfx")))
    for name, value in args.items():
        if large and isinstance(value, torch.Tensor):
            args[name] = tritonir.Example(ELEMENT_TYPES[value.dtype], 2**31, value.storage_offset())
    return tritonir.to_ttgir(call.kernel, target, **args)


def ir_arguments(module, call):
    """The arguments that Triton did not fold away."""
    kernel = module.kernel
    return [call.args[kernel.argument_name(index)] for index in range(len(kernel.arguments))]


def context_for(module, call, *, large=False):
    """Shows the passes the launch, so that they choose conditions that admit its views."""

    def described(value):
        if not isinstance(value, torch.Tensor):
            return {"float" if isinstance(value, float) else "int": value}
        elements = 2**31 if large else value.untyped_storage().nbytes() // value.element_size()
        place = {"elements": elements, "start": value.storage_offset()}
        return {"buffer": {"dtype": ELEMENT_TYPES[value.dtype], **place}}

    arguments = list(map(described, ir_arguments(module, call)))
    launch = tritonir.Launch.from_json({"grid": list(call.grid), "args": arguments})
    return tritonir.PassContext(launch=launch)


def run_on_cpu(module, call, **options):
    """Interpret the module, and put what it writes into the call's tensors."""
    launch = tritonir.Launch.of(call.grid, *ir_arguments(module, call))
    if warnings := tritonir.run(module, launch, **options).reports:
        raise RuntimeError("\n".join(map(str, warnings)))


@dataclass(frozen=True)
class Interpreted:
    """Compile for `target`, apply `passes`, and run the result on the CPU."""

    target: str = "gfx942"
    passes: str | None = BUFFER_OPS

    def __call__(self, call):
        module = ttgir(call, self.target)
        if self.passes:
            tritonir.run_passes(module, self.passes, context_for(module, call))
        run_on_cpu(module, call)


@dataclass(frozen=True)
class Retargeted:
    """Compile for gfx942, convert to buffer ops, and run the result on the NVIDIA GPU here."""

    large: bool = False
    _loaded: dict = field(default_factory=dict, repr=False)

    def __call__(self, call):
        module = ttgir(call, "gfx942", large=self.large)
        views = [bool(t.storage_offset()) for t in call.args.values() if torch.is_tensor(t)]
        key = str(module), call.args.get("num_stages", 3), *views
        if key not in self._loaded:
            tritonir.run_passes(module, BUFFER_OPS, context_for(module, call, large=self.large))
            # gfx942 widens these fp8 operands and f16 sums; Hopper can do as the source says.
            self._loaded[key] = module, CudaKernel(module, num_stages=key[1], narrow_dots=True)
        module, kernel = self._loaded[key]
        arguments, condition = ir_arguments(module, call), launch_condition(module.kernel)
        if condition and (failures := condition.failures(arguments, call.grid)):
            raise ValueError(f"the buffer ops cannot take this launch: {'; '.join(failures)}")
        kernel[call.grid](*arguments)


def demonstrate(example):
    """Run `example(device, run)` in every way that this machine can, and print its errors."""
    ways = {
        "gfx942 module on the CPU": ("cpu", Interpreted(passes=None)),
        "gfx942 module with buffer ops on the CPU": ("cpu", Interpreted()),
    }
    if torch.cuda.is_available():
        ways["Triton on the GPU"] = ("cuda", run_natively)
        if torch.version.cuda:
            ways["gfx942 module with buffer ops on the GPU"] = ("cuda", Retargeted())
    for name, (device, run) in ways.items():
        torch.manual_seed(0)
        print(f"{name}: differs from NumPy by {example(device, run):.1e} of the largest value")
