"""From a module to machine code, through Triton's back ends and with no GPU."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from tritonir import syntax
from tritonir.analysis.flow.accumulations import fragile_reductions
from tritonir.diagnostics import Diagnostic, TritonIRError, TritonIRWarning, declare_rules
from tritonir.ir import Module, Operation
from tritonir.runtime.arguments import triton_type_name
from tritonir.runtime.cache import cached_job
from tritonir.runtime.failures import explain
from tritonir.runtime.installed import require_triton
from tritonir.runtime.layout_keeping import move_with_layouts
from tritonir.runtime.stats import Stats, amd_stats, cuda_stats
from tritonir.runtime.worker import JobFailed
from tritonir.targets import Target, parse_target, target_of
from tritonir.transforms.framework.base import Remark

STAGES = {"hip": ("ttgir", "llir", "amdgcn", "hsaco"), "cuda": ("ttgir", "llir", "ptx", "cubin")}
LAYOUTS_REPLACED = "layouts-replaced"
declare_rules(
    "tritonir-compile",
    {LAYOUTS_REPLACED: "The module's layouts do not suit the chip, so Triton chose new ones."},
)
_GLUON_SUFFIXES = (".source", ".glir")


@dataclass(frozen=True, eq=False)
class CompiledModule:
    """What Triton made of a module.

    `module` is the IR that it was given, after any migration and retargeting, and `remarks`
    name what those did not keep exactly. `artifacts` has each stage's output by name, and
    `metadata` is Triton's own, with `shared` and `num_warps`.
    """

    module: Module = field(repr=False)
    target: Target
    name: str
    signature: tuple[str, ...]
    remarks: tuple[Remark, ...] = field(repr=False)
    artifacts: Mapping[str, Any] = field(repr=False)
    metadata: Mapping[str, Any] = field(repr=False)
    log: str = field(repr=False)

    @cached_property
    def stats(self) -> Stats:
        needed = "amdgcn" if self.target.backend == "hip" else "cubin"
        if needed not in self.artifacts:
            raise TritonIRError(f"statistics need the {needed}, but compiling stopped before it")
        if self.target.backend == "hip":
            return amd_stats(self.artifacts["amdgcn"], self.metadata["shared"])
        cubin = self.artifacts["cubin"]
        sass, _ = _Prepared(self.module, {}).run("cannot disassemble", "disassemble", cubin)
        return cuda_stats(sass, self.log, self.metadata["shared"])


def compile_module(
    module: Module | str,
    target: Target | str | None = None,
    *,
    until: str | None = None,
    timeout: float | None = None,
    **options: Any,
) -> CompiledModule:
    """Compile TTGIR or TTIR for `target`, by default the module's own. The module is not changed.

    It is first migrated to the installed Triton. If its layouts are not valid on `target`, Triton
    chooses new ones, with a `TritonIRWarning`. `until` names the last stage wanted, and `timeout`
    limits Triton's seconds. `options` are Triton's, such as `waves_per_eu`; the number of warps is
    the module's.
    """
    version = require_triton("compiling", oldest=(3, 3)).version
    if isinstance(module, str):
        module = syntax.parse(module, filename="<text>")
    target = chosen_target(module, target)
    stages = STAGES[target.backend]
    if until is not None and until not in stages:
        raise TritonIRError(f"{target} has no stage {until!r}: choose from {', '.join(stages)}")
    until = until or stages[-1]
    if target.backend == "hip" and target_of(module) != target:
        require_triton("choosing layouts for AMD")
    if until == "hsaco":
        require_triton("linking a code object")

    name = module.kernel.name
    prepared = _prepare(module, target, version, timeout)
    module = prepared.module
    heading = f"Triton {version[0]}.{version[1]} cannot compile this for {target}"
    form, options = _form(module), _options(module, target, options)
    job = str(module), form, triton_target(target), options, until
    keep_reductions = form == "ttir" and bool(fragile_reductions(module))
    result, log = prepared.run(heading, "compile_text", *job, keep_reductions)
    signature = tuple(triton_type_name(argument.type) for argument in module.kernel.arguments)
    return CompiledModule(module, target, name, signature, prepared.remarks, log=log, **result)


def with_triton_buffer_ops(module: Module, *, convert: bool = True) -> Module:
    """A copy of an AMD module after Triton's own buffer-op passes, or only their clean-up."""
    version = require_triton("running Triton's buffer-op passes").version
    target = chosen_target(module, None)
    prepared = _prepare(module, target, version)
    heading = "Triton's buffer-op passes failed"
    job = str(prepared.module), triton_target(target), convert
    text, _ = prepared.run(heading, "convert_text", *job)
    return syntax.parse(text, filename=module.filename, version=version)


def triton_target(target: Target) -> tuple[str, str | int, int]:
    """The fields of Triton's `GPUTarget`."""
    return target.backend, target.capability or target.arch, target.warp_size


def as_target(target: Target | str) -> Target:
    try:
        return parse_target(target) if isinstance(target, str) else target
    except ValueError as error:
        raise TritonIRError(str(error)) from None


def chosen_target(module: Module, requested: Target | str | None) -> Target:
    target = requested or target_of(module)
    if target is None:
        name = module.kernel.name
        note = "name one, as in --target gfx942 or --target cuda:90"
        message = f"the module of @{name} has no ttg.target that can be compiled for"
        raise TritonIRError(Diagnostic(message, module.filename, notes=(note,)))
    return as_target(target)


def _has_layouts(module: Module) -> bool:
    if module.attr("ttg.target") or module.attr("ttg.threads-per-warp"):
        return True
    return any(result.type.encoding for op in module.walk() for result in op.results)


def _form(module: Module) -> str:
    """Gluon's source has layouts, but has yet to go through the stage that settles them."""
    if not _has_layouts(module):
        return "ttir"
    ops = module.walk()
    types = {result.type for op in ops for result in op.results}
    if (
        (module.filename or "").endswith(_GLUON_SUFFIXES)
        or any(op.name.startswith("gluon.") for op in ops)
        or any("#gluon." in str(type_) for type_ in types)
    ):
        require_triton("compiling Gluon's source")
        return "gluon"
    return "ttgir"


class _Prepared(NamedTuple):
    """`origins` leads from the ops of `module`, where that is a copy, to those of the input."""

    module: Module
    origins: dict[Operation, Operation]
    remarks: tuple[Remark, ...] = ()
    timeout: float | None = None

    def run(self, heading: str, job: str, *arguments: Any) -> tuple[Any, str]:
        try:
            return cached_job(job, *arguments, timeout=self.timeout)
        except JobFailed as failure:
            raise explain(failure, heading, self.module, self.origins) from None


def _prepare(
    module: Module, target: Target, version: tuple[int, int], timeout: float | None = None
) -> _Prepared:
    """The module as this Triton and this target need it.

    Even a Triton's own output is migrated: it prints some layouts in a way that it cannot read.
    """
    from tritonir.transforms.migrate import migrate

    own = target_of(module)
    copy = syntax.parse(str(module), filename=module.filename, version=module.version)
    origins = dict(zip(copy.walk(), module.walk(), strict=False))
    remarks = []
    if own and own != target and (why := move_with_layouts(copy, own, target)):
        from tritonir.transforms.retarget import retarget

        remarks.append(warn_of_new_layouts(module, target, why))
        if _form(copy) == "gluon":
            text = compile_module(copy, until="ttgir", timeout=timeout).artifacts["ttgir"]
            copy = syntax.parse(text, filename=f"<TTGIR of {module.filename}>", version=version)
        retarget(copy, target)
    return _Prepared(copy, origins, (*remarks, *migrate(copy, version)), timeout)


def warn_of_new_layouts(module: Module, target: Target, why: str) -> Remark:
    """Whoever chose the layouts, by hand or by tuning, is about to measure another kernel."""
    kernel = module.kernel
    message = (
        f"the layouts of @{kernel.name} for {target_of(module)} are replaced"
        f" with Triton's choice for {target}: {why}"
    )
    diagnostic = Diagnostic(message, module.filename, severity="warning")
    warnings.warn(TritonIRWarning(diagnostic, LAYOUTS_REPLACED), stacklevel=4)
    as_remark = diagnostic._replace(severity="remark")
    return Remark("retarget", "note", "tt.func", kernel.name, as_remark, None, LAYOUTS_REPLACED)


def _options(module: Module, target: Target, requested: dict[str, Any]) -> dict[str, Any]:
    """The caller's options, with those that the module fixes. A mismatch would launch wrongly."""
    options = dict(requested)
    fixed = _has_layouts(module)
    for option, attribute in (("num_warps", "ttg.num-warps"), ("num_ctas", "ttg.num-ctas")):
        value = module.attr(attribute)
        if value is not None and options.setdefault(option, value) != value and fixed:
            message = f"{option}={options[option]} contradicts the module's {attribute} = {value}"
            raise TritonIRError(Diagnostic(message, module.filename))
    if not fixed:
        return options
    if module.attr("ttg.num-warps") is None:
        message = "the module has layouts but no ttg.num-warps attribute"
        raise TritonIRError(Diagnostic(message, module.filename))
    lanes = module.attr("ttg.threads-per-warp", 32)
    if lanes != target.warp_size:
        message = f"the module has {lanes} threads per warp, but {target} has {target.warp_size}"
        raise TritonIRError(Diagnostic(message, module.filename))
    return options
