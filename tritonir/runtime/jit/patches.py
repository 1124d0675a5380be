"""The places where Triton is hooked.

Triton's own stage hook is not among them. It holds one function, so whoever set it next would
turn the passes off.
"""

from __future__ import annotations

import contextlib
import functools
import os
import sys
from typing import Any

from triton import knobs
from triton.backends import backends
from triton.compiler import compiler
from triton.runtime import autotuner, jit

from tritonir.runtime import amd_stages
from tritonir.runtime.jit import guard
from tritonir.runtime.jit.pipeline import Pipeline
from tritonir.runtime.jit.replacing import replace_attribute
from tritonir.runtime.jit.report import METADATA_KEY, KernelReport, file_report, reports
from tritonir.runtime.jit.selection import current, current_key, pin, pinned
from tritonir.runtime.jit.stage import Compilation

_REMEMBERED_KEYS = 4096
_KEY_MARK = " tritonir:"
# `preload` files a kernel under a key from another process, perhaps before we are here to see it.
_THIS_PROCESS = os.urandom(8).hex()


@functools.cache
def hook_compiler() -> None:
    """Never undone, since a compilation may outlast its block. With no pipeline it does nothing."""
    replace = functools.partial(replace_attribute, contextlib.ExitStack())
    replace(jit.JITFunction, "_do_compile", _binding_pipeline)
    replace(compiler, "get_cache_key", _adding_passes)
    replace(compiler.CompiledKernel, "__init__", _reporting)
    for backend in backends.values():  # for the disk caches of the autotuner and of torch.compile
        replace(backend.compiler, "hash", _with_key)


def hook_launches(undo: contextlib.ExitStack) -> None:
    """These cost time at every launch, so they last only while a pipeline is in use."""
    replace_attribute(undo, jit, "compute_cache_key", _with_memory_key)
    replace_attribute(undo, autotuner.Autotuner, "cache", lambda _: _TUNED_PER_PIPELINE)
    if "amd" in backends and not knobs.amd.use_buffer_ops:
        amd = backends["amd"].compiler
        replace_attribute(undo, amd, "get_tensor_specialization", _marking_ranges)


@functools.lru_cache(_REMEMBERED_KEYS)  # A new string is hashed anew.
def _memory_key(key: str, pipeline_key: str) -> str:
    return f"{key}{_KEY_MARK}{_THIS_PROCESS}{pipeline_key}" if pipeline_key else key


def _with_memory_key(make_key: Any) -> Any:
    return lambda *arguments: _memory_key(make_key(*arguments), current_key())


def _with_key(make_key: Any) -> Any:
    return lambda *arguments: make_key(*arguments) + current_key()


def _binding_pipeline(do_compile: Any) -> Any:
    """A launch, `warmup` and `preload` all come here, before any other thread takes the work.

    The key in the memory cache and the passes come from one choice, so they cannot part.
    """

    def bind(function: Any, key: str, *rest: Any, **named: Any) -> Any:
        pipeline = current()
        bound = amd_stages.Overlay(
            function,
            ASTSource=lambda _, *fields: function.ASTSource(function, *fields),
            compile=lambda *call, **options: compile_checked(
                function.compile, pipeline, *call, **options
            ),
        )
        with pinned(pipeline):
            key = _memory_key(key.partition(_KEY_MARK)[0], current_key())
            return do_compile(bound, key, *rest, **named)

    return bind


def compile_checked(
    compile_source: Any, pipeline: Pipeline | None, source: Any, **named: Any
) -> Any:
    """The one place that allows a launch condition, as it puts the check in front of the kernel."""
    with pinned(pipeline, source if guard.can_check(source) else None):
        kernel = compile_source(source, **named)
    record = getattr(kernel.metadata, METADATA_KEY, None)
    if pipeline is None or record is None or record["condition"] is None:
        return kernel

    def compile_variant(variant: Pipeline) -> Any:
        with pinned(variant, source):
            return compile_source(source, target=named["target"], options=named["options"])

    return guard.GuardedKernel(
        kernel,
        reports[pipeline.key][kernel.hash],
        compile_for=lambda launch: compile_variant(pipeline.for_launch(launch)),
        compile_exported=lambda: compile_variant(pipeline.exported),
    )


def _adding_passes(get_cache_key: Any) -> Any:
    """Every `triton.compile` asks for its key, with a back end made for it alone."""

    def add_passes(source: Any, backend: Any, *rest: Any, **named: Any) -> str:
        key: str = get_cache_key(source, backend, *rest, **named)
        pipeline, pinned_here = current(), pin.get()
        # The JIT's compilations are all pinned, but for those queued before the first pipeline.
        was_queued = pinned_here is None and sys._getframe(2).f_globals is vars(jit)
        if pipeline is None or was_queued:
            return key
        if pinned_here is None or pinned_here.checked_source is not source:
            pipeline = pipeline.self_checking
        backend.add_stages = functools.partial(_add_stages, pipeline, backend, source.name)
        return f"{key}-{pipeline.key}"

    return add_passes


def _add_stages(pipeline: Pipeline, backend: Any, name: str, stages: Any, *rest: Any) -> None:
    """The passes go in first, so a stage hook finds them inside the stage that it wraps."""
    compilation = Compilation(pipeline, backend, name)
    type(backend).add_stages(backend, stages, *rest)
    compilation.watch(stages)


def _reporting(construct: Any) -> Any:
    @functools.wraps(construct)
    def construct_and_report(kernel: Any, *arguments: Any, **named: Any) -> None:
        construct(kernel, *arguments, **named)
        record = getattr(kernel.metadata, METADATA_KEY, None)
        if record and (record["is_reported"] or record["failure"]):
            report = KernelReport.from_record(kernel.name, record)
            file_report(record["pipeline"], kernel.hash, report)

    return construct_and_report


def _marking_ranges(specialize: Any) -> Any:
    def marks(tensor: Any, **options: Any) -> Any:
        pipeline = current()
        ours = pipeline is not None and pipeline.replaces_buffer_pass
        return (amd_stages.specialize_tensor if ours else specialize)(tensor, **options)

    return staticmethod(marks)


def _tuned_configs(tuner: Any) -> Any:
    """The best configuration under one pipeline need not be the best under another."""
    return vars(tuner).setdefault(f"cache{current_key()}", {})


def _set_tuned_configs(tuner: Any, configs: Any) -> None:
    vars(tuner).setdefault("cache", {})
    vars(tuner)[f"cache{current_key()}"] = configs


_TUNED_PER_PIPELINE = property(_tuned_configs, _set_tuned_configs)
