"""Checks a `guard=launch` condition in front of Triton's launcher."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

from triton.compiler import CompiledKernel

from tritonir.runtime.jit.choosing import Chooser, Places, Record, leaves
from tritonir.runtime.jit.report import METADATA_KEY, KernelReport

Launcher = Callable[..., Any]
# A launcher is called with the grid, the stream, the function, the packed metadata, three
# values for profilers, and then the kernel's arguments.
_ARGUMENTS = 9
_FIGURES = ("n_regs", "n_spills", "n_max_threads")


def can_check(source: Any) -> bool:
    """A tensor descriptor becomes several of the IR's arguments only inside the launcher."""
    return not any(kind.startswith("tensordesc") for _, kind in _passed(source.signature))


class GuardedKernel(CompiledKernel):  # type: ignore[misc]
    """What the JIT holds in place of a kernel that has a condition.

    `unchecked` is that kernel, and only `run` leads to it. Whoever asks this object for code, a
    handle or metadata may be about to launch it without us, and gets those of a twin that is right
    on any launch. The twin is compiled then.
    """

    def __init__(
        self,
        unchecked: Any,
        report: KernelReport,
        *,
        compile_for: Callable[[Any], Any],
        compile_exported: Callable[[], Any],
    ) -> None:
        self.unchecked, self.name, self.src = unchecked, unchecked.name, unchecked.src
        self.launch_metadata = unchecked.launch_metadata
        self._init_handles = unchecked._init_handles
        self._report = report
        self._compile_for = compile_for
        self._exported = functools.cache(compile_exported)

    def __del__(self) -> None:
        """Each of the real kernels unloads itself."""

    @functools.cached_property
    def run(self) -> Launcher:
        def with_record(kernel: Any) -> tuple[Launcher, Record]:
            return _launcher_of(kernel), getattr(kernel.metadata, METADATA_KEY)

        places = Places(list(_passed(self.src.signature)), [f"call[{axis}]" for axis in range(3)])
        compile_for, report = self._compile_for, self._report
        choose = Chooser(
            places, with_record(self.unchecked), lambda launch: with_record(compile_for(launch))
        ).choose

        def launch(*call: Any) -> Any:
            launcher, converts_less = choose(call)
            report.fallbacks += converts_less
            return launcher(*call)

        return launch

    @property
    def function(self) -> Any:
        return None if _is_asked_by_triton() else _loaded(self._exported()).function

    @property
    def packed_metadata(self) -> Any:
        return None if _is_asked_by_triton() else self._exported().packed_metadata

    @property
    def module(self) -> Any:
        """Libraries such as NVSHMEM set up globals in it, so launches must use it from now on."""
        self.__dict__["run"] = _launcher_of(self._exported())
        return self._exported().module

    def __getattr__(self, name: str) -> Any:
        if name in _FIGURES:
            return getattr(self.unchecked, name)
        if name == "unchecked" or name not in vars(self.unchecked):
            raise AttributeError(name)
        return getattr(self._exported(), name)


def _is_asked_by_triton() -> bool:
    """Triton reads a handle at each launch, but only to pass it to `run`, which has its own."""
    caller = sys._getframe(2)
    if caller.f_globals.get("__name__") == "triton.runtime._async_compile":  # a future forwards
        caller = sys._getframe(3)
    return caller.f_globals.get("__name__") in ("triton.runtime.jit", "triton.compiler.compiler")


def _loaded(kernel: Any) -> Any:
    kernel._init_handles()
    return kernel


def _launcher_of(kernel: Any) -> Launcher:
    """It launches this kernel, whichever handle it is given."""
    run = kernel.run  # loads it, which sets `function`
    return lambda x, y, z, stream, _function, _metadata, *rest: run(
        x, y, z, stream, kernel.function, kernel.packed_metadata, *rest
    )


def _passed(signature: dict[Any, Any]) -> Iterator[tuple[str, str]]:
    """For each argument of the IR, where it is in a launcher's `call`, and its type."""
    for position, kind in enumerate(signature.values(), _ARGUMENTS):
        yield from leaves(f"call[{position}]", kind)
