"""Read, analyse, rewrite and run Triton's GPU IR.

Each name is imported when first used, so that a command pays only for what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tritonir._version import __version__ as __version__

if TYPE_CHECKING:
    from tritonir.analysis.bank_conflicts import shared_accesses
    from tritonir.analysis.coalescing import global_accesses
    from tritonir.analysis.conditions import launch_condition
    from tritonir.analysis.conversions import layout_conversions
    from tritonir.analysis.describe import describe
    from tritonir.analysis.graph import to_graphviz, to_networkx
    from tritonir.analysis.origins import PointerOrigins
    from tritonir.analysis.ranges import Ranges
    from tritonir.diagnostics import Diagnostic, TritonIRError, TritonIRWarning
    from tritonir.interpreter import Launch, Tolerance
    from tritonir.ir import Function, Module, Operation, Value
    from tritonir.rewrite import (
        Builder,
        apply_rules,
        clone,
        constant_value,
        erase_if_dead,
        producer,
        replace,
    )
    from tritonir.runtime import (
        CompiledModule,
        Example,
        KernelReport,
        PassHook,
        PassWarning,
        Stats,
        compile_module,
        to_ttgir,
        use_passes,
    )
    from tritonir.runtime.cuda import CudaKernel
    from tritonir.runtime.devices import LaunchError, check_launch, compare, run
    from tritonir.syntax import load, parse, verify
    from tritonir.syntax.bridge import from_mlir, to_mlir
    from tritonir.transforms.base import Pass, PassContext, Remark
    from tritonir.transforms.buffer_ops import BufferOps
    from tritonir.transforms.manager import run_passes
    from tritonir.transforms.migrate import migrate
    from tritonir.transforms.registry import PassRegistry
    from tritonir.transforms.retarget import retarget

_HOMES = {
    "diagnostics": "Diagnostic TritonIRError TritonIRWarning",
    "ir": "Function Module Operation Value",
    "syntax": "load parse verify",
    "syntax.bridge": "from_mlir to_mlir",
    "rewrite": "Builder apply_rules clone constant_value erase_if_dead producer replace",
    "analysis.bank_conflicts": "shared_accesses",
    "analysis.coalescing": "global_accesses",
    "analysis.conditions": "launch_condition",
    "analysis.conversions": "layout_conversions",
    "analysis.describe": "describe",
    "analysis.graph": "to_graphviz to_networkx",
    "analysis.origins": "PointerOrigins",
    "analysis.ranges": "Ranges",
    "transforms.base": "Pass PassContext Remark",
    "transforms.buffer_ops": "BufferOps",
    "transforms.manager": "run_passes",
    "transforms.migrate": "migrate",
    "transforms.registry": "PassRegistry",
    "transforms.retarget": "retarget",
    "interpreter": "Launch Tolerance",
    "runtime.cuda": "CudaKernel",
    "runtime.devices": "LaunchError check_launch compare run",
    "runtime": "CompiledModule Example KernelReport PassHook PassWarning Stats"
    " compile_module to_ttgir use_passes",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}

__all__ = [
    "BufferOps",
    "Builder",
    "CompiledModule",
    "CudaKernel",
    "Diagnostic",
    "Example",
    "Function",
    "KernelReport",
    "Launch",
    "LaunchError",
    "Module",
    "Operation",
    "Pass",
    "PassContext",
    "PassHook",
    "PassRegistry",
    "PassWarning",
    "PointerOrigins",
    "Ranges",
    "Remark",
    "Stats",
    "Tolerance",
    "TritonIRError",
    "TritonIRWarning",
    "Value",
    "apply_rules",
    "check_launch",
    "clone",
    "compare",
    "compile_module",
    "constant_value",
    "describe",
    "erase_if_dead",
    "from_mlir",
    "global_accesses",
    "launch_condition",
    "layout_conversions",
    "load",
    "migrate",
    "parse",
    "producer",
    "replace",
    "retarget",
    "run",
    "run_passes",
    "shared_accesses",
    "to_graphviz",
    "to_mlir",
    "to_networkx",
    "to_ttgir",
    "use_passes",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'tritonir' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"tritonir.{_HOME_OF[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
