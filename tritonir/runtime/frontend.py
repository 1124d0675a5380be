"""The TTGIR of a `@triton.jit` function, for any target and with no GPU."""

from __future__ import annotations

from typing import Any, NamedTuple

from tritonir import syntax
from tritonir.diagnostics import TritonIRError
from tritonir.ir import Module, Version
from tritonir.runtime.arguments import as_jit_argument
from tritonir.runtime.compiler import as_target, triton_target
from tritonir.runtime.installed import require_triton
from tritonir.targets import Target


def to_ttgir(kernel: Any, target: Target | str, /, *args: Any, **kwargs: Any) -> Module:
    """The module that `kernel[grid](*args, **kwargs)` would compile on `target`.

    Tensors may be torch tensors on any device, NumPy arrays or `Example`s. On AMD the module is
    the one that a pipeline in the JIT gets: no buffer ops yet, `tt.pointer_range` marked, and
    every `tl.assume` kept. An autotuned kernel takes its first configuration, unless `kwargs`
    say otherwise.
    """
    version = require_triton("compiling a @triton.jit function").version
    text, _ = trace(kernel, as_target(target), args, kwargs)
    return syntax.parse(text, filename=f"<{_innermost(kernel).__name__}>", version=version)


class Call(NamedTuple):
    """What Triton alone makes of a call: the text of each stage up to TTGIR.

    `values` has every parameter, and `passed` those that are not folded into the IR.
    """

    name: str
    version: Version
    stages: dict[str, str]
    values: dict[str, Any]
    passed: list[Any]


def stock_call(
    kernel: Any, target: Target | str, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Call:
    version = require_triton("compiling a @triton.jit function").version
    stages, signature = _traced(kernel, as_target(target), args, kwargs, is_stock=True)
    function, named = _innermost(kernel), _with_tuned_constants(kernel, args, kwargs)
    call = function.signature.bind(*args, **{n: named[n] for n in named if n in function.arg_names})
    call.apply_defaults()
    passed = [call.arguments[name] for name, type_ in signature.items() if type_ != "constexpr"]
    return Call(function.__name__, version, stages, call.arguments, passed)


def trace(
    kernel: Any, target: Target, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[str, dict[str, Any]]:
    """Gives the TTGIR's text, and the type of each parameter, or "constexpr" if it is folded."""
    stages, signature = _traced(kernel, target, args, kwargs, is_stock=False)
    return stages["ttgir"], signature


def _traced(
    kernel: Any, target: Target, args: tuple[Any, ...], kwargs: dict[str, Any], *, is_stock: bool
) -> tuple[dict[str, str], dict[str, Any]]:
    from triton import knobs
    from triton.runtime.jit import create_function_from_signature

    from tritonir.runtime import amd_stages
    from tritonir.runtime.bindings import backend_for, new_context

    function = _innermost(kernel)
    kwargs = _with_tuned_constants(kernel, args, kwargs)
    kwargs["debug"] = kwargs.get("debug", function.debug) or knobs.runtime.debug
    backend = backend_for(*triton_target(target))
    if target.backend == "hip":
        backend.get_tensor_specialization = amd_stages.specialize_tensor
    bind = create_function_from_signature(function.signature, function.params, backend)
    named = {name: as_jit_argument(value) for name, value in kwargs.items()}
    bound = bind(*map(as_jit_argument, args), **named)
    options, signature, constants, marks = function._pack_args(backend, kwargs, *bound)

    source = _source_class(function)(function, signature, constants, marks)
    context = new_context(backend)
    lowerings = backend.get_codegen_implementation(options), backend.get_module_map()
    module = source.make_ir(backend.target, options, *lowerings, context)
    stages: dict[str, Any] = {}
    backend.add_stages(stages, options, source.language)
    if target.backend == "hip" and "ttir" in stages and not is_stock:
        stages["ttgir"] = amd_stages.plain_ttgir_stage(backend.make_ttgir, options)
    metadata, texts = dict(vars(options)), {}
    for name in list(stages)[: list(stages).index("ttgir") + 1]:
        module = stages[name](module, metadata)
        texts[name] = str(module)
    return texts, signature


def _source_class(function: Any) -> Any:
    if function.is_gluon():
        from triton.experimental.gluon._runtime import GluonASTSource

        return GluonASTSource
    from triton.compiler import ASTSource

    return ASTSource


def _wrappers(kernel: Any) -> list[Any]:
    """`kernel`, and what it wraps through `triton.autotune` and `triton.heuristics`."""
    from triton.runtime import Autotuner, Heuristics

    found = [kernel]
    while isinstance(found[-1], Autotuner | Heuristics):
        found.append(found[-1].fn)
    return found


def _innermost(kernel: Any) -> Any:
    from triton.runtime import JITFunction

    function = _wrappers(kernel)[-1]
    if not isinstance(function, JITFunction):
        hint = ": unset TRITON_INTERPRET" if "Interpreted" in type(function).__name__ else ""
        raise TritonIRError(f"expected a @triton.jit function, not {type(function).__name__}{hint}")
    return function


def _with_tuned_constants(
    kernel: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[str, Any]:
    kwargs = dict(kwargs)
    for wrapper in _wrappers(kernel)[:-1]:
        if hasattr(wrapper, "configs"):
            kwargs = wrapper.configs[0].all_kwargs() | kwargs
            continue
        for name, rule in wrapper.values.items():
            kwargs[name] = rule(dict(zip(wrapper.arg_names, args, strict=False)) | kwargs)
    return kwargs
