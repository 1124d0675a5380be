"""`use_passes`: a pipeline in every kernel that Triton compiles."""

from __future__ import annotations

import contextlib
import sys
import threading
from typing import Self, TextIO

from tritonir.runtime.installed import require_triton
from tritonir.runtime.jit.pipeline import Pipeline
from tritonir.runtime.jit.report import KernelReport, reports
from tritonir.runtime.jit.selection import in_use
from tritonir.transforms.framework.base import Pass, Remark
from tritonir.transforms.framework.manager import pass_instances

_launch_hooks, _inductor_hooks = contextlib.ExitStack(), contextlib.ExitStack()
_switching = threading.RLock()


class PassHook:
    """A pipeline that is in use, until `remove()` or the end of its `with` block."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        _switch(pipeline, is_on=True)

    @property
    def kernels(self) -> list[KernelReport]:
        """A report on each kernel that this process has compiled or loaded with these passes."""
        return list(reports[self._pipeline.key].values())

    @property
    def remarks(self) -> list[Remark]:
        return [remark for kernel in self.kernels for remark in kernel.remarks]

    def print_remarks(self, file: TextIO | None = None) -> None:
        """One line for each remark, condition and failure, by default on stderr."""
        for kernel in self.kernels:
            for line in kernel.lines():
                print(line, file=file or sys.stderr)

    def remove(self) -> None:
        _switch(self._pipeline, is_on=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


def use_passes(*passes: Pass | str, prove: bool = False) -> PassHook:
    """Run passes on the TTGIR of every kernel that Triton compiles from now on, in any thread.

    Each argument is a pass or a pipeline's text, such as `"buffer-ops{guard=launch},cse"`. Where
    calls nest, the latest applies alone. It lasts until the result's `with` block ends or its
    `remove()` is called, whether or not the result is kept. With `prove`, a rewrite that is not
    proved is not used.
    """
    require_triton("running passes in the JIT")
    return PassHook(Pipeline.of(pass_instances(passes), proves=prove))


def _switch(pipeline: Pipeline, *, is_on: bool) -> None:
    from tritonir.runtime.jit import inductor, patches

    with _switching:
        if is_on == (pipeline in in_use):
            return
        if not in_use:
            patches.hook_compiler()
            patches.hook_launches(_launch_hooks)
        (in_use.append if is_on else in_use.remove)(pipeline)
        _inductor_hooks.close()
        if in_use:
            inductor.hook_inductor(_inductor_hooks)
        else:
            _launch_hooks.close()
        inductor.forget_compiled_graphs()
