"""Reaches torch.compile's caches and workers, without importing torch for those who use none."""

from __future__ import annotations

import contextlib
import functools
import sys
import warnings
from typing import Any

from tritonir.runtime.jit import inductor_guard, patches, selection
from tritonir.runtime.jit.pipeline import Pipeline
from tritonir.runtime.jit.replacing import replace_attribute, when_imported
from tritonir.runtime.jit.report import KernelReport, PassWarning, file_report, reports


def hook_inductor(undo: contextlib.ExitStack) -> None:
    """Hook Inductor for the current pipeline, until `undo` closes."""

    def hook_caches(codecache: Any) -> None:
        replace_attribute(undo, codecache.FxGraphHashDetails, "__init__", _keyed_by_pipeline)

    def hook_workers(module: Any) -> None:
        replace_attribute(undo, module.AsyncCompile, "use_process_pool", _only_for_built_in)
        replace_attribute(undo, module, "_worker_compile_triton", _Errand)

    when_imported(undo, "torch._inductor.codecache", hook_caches)
    when_imported(undo, "torch._inductor.async_compile", hook_workers)
    _hook_tuner(undo)


def _hook_tuner(undo: contextlib.ExitStack) -> None:
    hook = functools.partial(inductor_guard.hook_tuner, undo)
    when_imported(undo, "torch._inductor.runtime.triton_heuristics", hook)


def forget_compiled_graphs() -> None:
    """Dynamo would go on using what it compiled under another pipeline."""
    if dynamo := sys.modules.get("torch._dynamo"):
        dynamo.reset_code_caches()
    if helpers := sys.modules.get("torch.utils._triton"):
        # This hash stands in each kernel's source, by which Inductor keeps kernels in memory.
        helpers.triton_hash_with_backend.cache_clear()


def _keyed_by_pipeline(construct: Any) -> Any:
    """Every attribute goes into the keys of the graph caches. torch's own tag is per thread."""

    def construct_with_key(details: Any, *arguments: Any, **named: Any) -> None:
        construct(details, *arguments, **named)
        details.tritonir_pipeline = selection.current_key()

    return construct_with_key


def _only_for_built_in(use_process_pool: Any) -> Any:
    """A worker cannot import a pass from a script or a notebook, so those compile here."""

    def decide(*_: Any) -> bool:
        pipeline = selection.current()
        passes = pipeline.passes if pipeline else ()
        portable = all(type(item).__module__.startswith("tritonir.") for item in passes)
        return portable and bool(use_process_pool())

    return classmethod(decide)


class _Errand:
    """Stands for the function that Inductor sends to a worker, and takes the pipeline along."""

    def __init__(self, _replaced: Any) -> None:
        self._pipeline = selection.current()

    def __call__(self, *arguments: Any) -> Any:
        from torch._inductor.runtime.compile_tasks import _worker_compile_triton

        assert self._pipeline is not None
        patches.hook_compiler()
        with (
            selection.pinned(self._pipeline),
            warnings.catch_warnings(),
            contextlib.ExitStack() as undo,
        ):
            _hook_tuner(undo)
            warnings.simplefilter("ignore", PassWarning)  # The parent gives them.
            result = _worker_compile_triton(*arguments)
        return _Answer(result, self._pipeline, reports.pop(self._pipeline.root_key, {}))


class _Answer:
    """Unpickles as the worker's plain result, and files its reports in the parent on the way."""

    def __init__(self, result: Any, pipeline: Pipeline, found: dict[str, KernelReport]) -> None:
        self._fields = result, pipeline.root_key, found

    def __reduce__(self) -> tuple[Any, ...]:
        return _receive, self._fields


def _receive(result: Any, pipeline_key: str, found: dict[str, KernelReport]) -> Any:
    for kernel_hash, report in found.items():
        file_report(pipeline_key, kernel_hash, report)
    return result
