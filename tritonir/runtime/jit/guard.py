"""Checks a `guard=launch` condition in front of Triton's launcher."""

from __future__ import annotations

import functools
import operator
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from triton.compiler import CompiledKernel

from tritonir.launches.conditions import Condition
from tritonir.runtime.jit.report import METADATA_KEY, KernelReport

Launcher = Callable[..., Any]
# A launcher is called with the grid, the stream, the function, the packed metadata, three
# values for profilers, and then the kernel's arguments.
_ARGUMENTS = 9
_FIGURES = ("n_regs", "n_spills", "n_max_threads")
_REMEMBERED_LAUNCHES = 256


def check_source(condition: Condition, argument_count: int) -> str:
    """The condition in Python, on `a0`, `a1`... for the IR's arguments and `g0`... for the grid."""
    arguments = [f"a{index}" for index in range(argument_count)]
    return condition.python_source(arguments, [f"g{axis}" for axis in range(3)])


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
        compile_fallback: Callable[[], Any],
        compile_exported: Callable[[], Any],
    ) -> None:
        self.unchecked, self.name, self.src = unchecked, unchecked.name, unchecked.src
        self.launch_metadata = unchecked.launch_metadata
        self._init_handles = unchecked._init_handles
        self._report = report
        self._fallback = functools.cache(lambda: _launcher_of(compile_fallback()))
        self._exported = functools.cache(compile_exported)

    def __del__(self) -> None:
        """Each of the real kernels unloads itself."""

    @functools.cached_property
    def run(self) -> Launcher:
        def fall_back(*call: Any) -> Any:
            self._report.fallbacks += 1
            return self._fallback()(*call)

        record = getattr(self.unchecked.metadata, METADATA_KEY)
        return _guarded(self.src.signature, record, fall_back, _launcher_of(self.unchecked))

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


def _guarded(
    signature: dict[Any, Any], record: dict[str, Any], original: Launcher, rewritten: Launcher
) -> Launcher:
    """Generated code that remembers its answers, since this runs at every launch."""
    passed = list(_passed(signature))
    if len(passed) != record["arguments"]:
        return original
    inputs = {f"g{axis}": (f"call[{axis}]", "i32") for axis in range(3)}
    inputs |= {f"a{index}": argument for index, argument in enumerate(passed)}
    used = {name: inputs[name] for name in re.findall(r"\b[ag]\d+\b", record["check"])}
    check = eval(f"lambda {', '.join(used)}: {record['check']}", {})
    widths = [int(kind[1:]) for _, kind in used.values()]

    @functools.lru_cache(_REMEMBERED_LAUNCHES)
    def choose(*values: int) -> Launcher:
        return rewritten if check(*map(_as_received, values, widths)) else original

    values = ", ".join(f"index({place})" for place, _ in used.values())
    namespace = {"choose": choose, "index": operator.index}
    launch: Launcher = eval(f"lambda *call: choose({values})(*call)", namespace)
    return launch


def _passed(signature: dict[Any, Any]) -> Iterator[tuple[str, str]]:
    """For each argument of the IR, where it is in a launcher's `call`, and its type."""
    for position, kind in enumerate(signature.values(), _ARGUMENTS):
        yield from _leaves(f"call[{position}]", kind)


def _leaves(place: str, kind: Any) -> Iterator[tuple[str, str]]:
    if isinstance(kind, tuple):
        for position, inner in enumerate(kind):
            yield from _leaves(f"{place}[{position}]", inner)
    elif kind != "constexpr":
        yield place, kind


def _as_received(value: int, bits: int) -> int:
    """The IR sees an integer cut to its width and signed, whatever Python passed."""
    half = 1 << bits - 1
    return value & 1 if bits == 1 else (value + half) % (2 * half) - half
