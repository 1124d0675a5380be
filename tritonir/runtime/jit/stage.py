"""Runs a pipeline at the end of Triton's `ttgir` stage, for one compilation."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from triton import knobs
from triton.runtime.cache import get_cache_manager

from tritonir import syntax
from tritonir.diagnostics import TritonIRError
from tritonir.launches.conditions import launch_condition
from tritonir.runtime.amd_stages import Stage, finish_ttgir, plain_ttgir_stage
from tritonir.runtime.bindings import new_context, parse_module
from tritonir.runtime.installed import installed_triton
from tritonir.runtime.jit.choosing import check_source
from tritonir.runtime.jit.pipeline import Pipeline
from tritonir.runtime.jit.report import METADATA_KEY
from tritonir.runtime.proving.passes import all_proved
from tritonir.runtime.weighing import TritonScales
from tritonir.transforms.addressing.buffer_ops import has_rules_for
from tritonir.transforms.framework.base import PassContext
from tritonir.transforms.framework.manager import run_passes

# Triton may compile in several threads, which a user's pass should not have to expect.
_one_at_a_time = threading.RLock()
_CACHED_NAME_LENGTH = 150  # Triton cuts a kernel's name to this in its cache


class Compilation:
    """Puts itself in place of the methods of `backend` that make TTGIR."""

    def __init__(self, pipeline: Pipeline, backend: Any, kernel_name: str) -> None:
        self._pipeline, self._backend, self._kernel_name = pipeline, backend, kernel_name
        self._failure: str | None = None
        self._before_ttgir: tuple[str, dict[str, Any]] | None = None
        backend.gluon_to_ttgir = functools.partial(self._ttgir, backend.gluon_to_ttgir, False)
        is_amd = backend.target.backend == "hip"
        backend.make_ttgir = functools.partial(self._ttgir, backend.make_ttgir, is_amd)

    def watch(self, stages: dict[str, Stage]) -> None:
        """From `ttgir` on, note a stage that skips the passes, and recover from one that fails."""
        names = list(stages)
        self._stages = {name: stages[name] for name in names[names.index("ttgir") :]}
        stages.update({name: functools.partial(self._stage, name) for name in self._stages})

    def _stage(self, name: str, module: Any, metadata: dict[str, Any]) -> Any:
        if name == "ttgir":
            self._before_ttgir = str(module), dict(metadata)
        elif METADATA_KEY not in metadata:
            self._failure = (
                "a stage hook replaced Triton's ttgir stage, where the passes run"
                if self._before_ttgir
                else "its source is a file from after the ttgir stage, where the passes run"
            )
            metadata[METADATA_KEY] = self._record()
        try:
            return self._stages[name](module, metadata)
        except Exception as error:
            if self._failure is not None or METADATA_KEY not in metadata:
                raise
            self._failure = f"Triton's {name} stage fails on what the passes made: {error}"
        return self._start_again(name, metadata)

    def _start_again(self, failed: str, metadata: dict[str, Any]) -> Any:
        """Run the stages up to `failed` with no passes, and replace what Triton saved of them."""
        assert self._before_ttgir is not None
        text, earlier = self._before_ttgir
        metadata.clear()
        metadata.update(earlier)
        module = parse_module(text, new_context(self._backend))
        cache = get_cache_manager(metadata["hash"])
        for name, stage in self._stages.items():
            module = stage(module, metadata)
            if name == failed:
                break
            cache.put(module, f"{self._kernel_name[:_CACHED_NAME_LENGTH]}.{name}")
        return module

    def _ttgir(
        self, make: Any, makes_buffer_ops: bool, source: Any, metadata: dict[str, Any], *rest: Any
    ) -> Any:
        if self._failure is not None:
            metadata[METADATA_KEY] = self._record()
            return make(source, metadata, *rest)
        options = rest[0]

        def finish(module: Any, ours_apply: bool) -> Any:
            if not makes_buffer_ops:
                return module
            wanted = knobs.amd.use_buffer_ops and not ours_apply
            return finish_ttgir(module, options.arch, convert=wanted)

        if makes_buffer_ops:
            original = plain_ttgir_stage(make, options)(source, metadata)
        else:
            original = make(source, metadata, *rest)
        try:
            module, metadata[METADATA_KEY] = self._rewrite(original, finish, options)
        except Exception as error:
            known = isinstance(error, TritonIRError)
            self._failure = str(error) if known else f"{type(error).__name__}: {error}"
            module, metadata[METADATA_KEY] = finish(original, False), self._record()
        metadata["tensordesc_meta"] = module.get_tensordesc_metadata()
        return module

    def _rewrite(
        self, original: Any, finish: Callable[[Any, bool], Any], options: Any
    ) -> tuple[Any, dict[str, Any]]:
        text = str(original)
        module = syntax.parse(text, filename="<ttgir>", version=installed_triton().version)
        if "ctaLayout" in text:  # Triton cannot read some WMMA layouts as it prints them.
            from tritonir.transforms.migrate import migrate

            migrate(module, module.version)
        target = module.attr("ttg.target")
        scales = TritonScales({each.name: getattr(options, each.name) for each in fields(options)})
        context = PassContext(
            guard=self._pipeline.guard, launch=self._pipeline.launch, scales=scales
        )
        passes = self._pipeline.passes
        with _one_at_a_time:
            run_passes(module, all_proved(passes) if self._pipeline.proves else passes, context)
        if module.attr("ttg.target") != target:
            raise TritonIRError("a pass in the JIT must keep the module's target and layouts")
        condition = launch_condition(module.kernel)
        if condition is not None and self._pipeline.guard != "launch":
            raise TritonIRError(f"this launcher cannot check the condition {condition}")
        record = self._record() | {
            "remarks": context.remarks,
            "wants_condition": context.wants_condition,
        }
        if condition is not None:
            count = len(module.kernel.arguments)
            record.update(
                condition=str(condition), check=check_source(condition, count), arguments=count
            )
        ours_apply = self._pipeline.replaces_buffer_pass and has_rules_for(module)
        return finish(parse_module(str(module), original.context), ours_apply), record

    def _record(self) -> dict[str, Any]:
        # It needs no format version: the cache key changes with our code.
        return {
            "pipeline": self._pipeline.root_key,
            "is_reported": self._pipeline.is_reported,
            "remarks": [],
            "condition": None,
            "wants_condition": False,
            "failure": self._failure,
        }
