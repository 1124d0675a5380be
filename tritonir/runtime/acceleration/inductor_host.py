"""Puts the dispatcher in front of the kernels of torch.compile.

It acts in the process that launches, on the object that torch's wrapper calls. So workers, caches
and the static launcher hold stock kernels only, and no variant can reach them unchecked.
"""

from __future__ import annotations

import contextlib
import copy
import hashlib
import inspect
import runpy
import weakref
from collections.abc import Callable
from functools import cached_property, partial
from math import prod
from types import FunctionType
from typing import Any

import triton

from tritonir.runtime.acceleration.dispatcher import Dispatcher, leave_alone
from tritonir.runtime.acceleration.host import Call, Config, Host, Request, Unsuited, arguments_of
from tritonir.runtime.acceleration.records import State
from tritonir.runtime.acceleration.sources import check_is_plain, make_ttir
from tritonir.runtime.acceleration.timing import is_capturing
from tritonir.runtime.amd_stages import Overlay
from tritonir.runtime.jit.replacing import replace_attribute, when_imported
from tritonir.runtime.jit.selection import current, pinned

_TUNABLE_KINDS = ("POINTWISE", "REDUCTION", "PERSISTENT_REDUCTION")
_TUNABLE_GRIDS = ("Grid1D", "Grid2D", "Grid2DWithYZOverflow")
_BLOCKS = ("XBLOCK", "YBLOCK", "R0_BLOCK")
_MOST_PER_THREAD = 64
# With any of these, torch's `run` has work at each launch, or a shortcut of its own.
_NEED_RUN = ("dump_launch_params", "dump_launch_tensors", "_cache_eligible", "_plugins")


def hook_inductor(undo: contextlib.ExitStack, state: State) -> None:
    def hook(module: Any) -> None:
        replace_attribute(undo, module.CachingAutotuner, "run", partial(_hooked, module, state))

    when_imported(undo, "torch._inductor.runtime.triton_heuristics", hook)


def _hooked(module: Any, state: State, stock: Any) -> Any:
    """A repeated launch skips what torch's `run` has settled, which pays for the look-up."""
    known, profiler = state.dispatchers, module.autograd_profiler
    debug_mode = getattr(module, "get_active_debug_mode", lambda: None)
    is_torchs_own = getattr(stock, "__globals__", None) is vars(module)

    def run(tuner: Any, *call: Any, stream: int, **named: Any) -> Any:
        dispatcher = known.get(id(tuner))
        if dispatcher is None and not named:
            dispatcher = _dispatcher_for(tuner, call, state)
        if not dispatcher or named:
            return stock(tuner, *call, stream=stream, **named)
        try:
            runner, record = dispatcher.choices[dispatcher.key_of(call)]
            shortcut = is_torchs_own and runner.tritonir_shortcut
        except (KeyError, TypeError, AttributeError):
            (runner, record), shortcut = dispatcher.choose(call, stream), None
        record.launches += 1
        if shortcut and not profiler._is_profiler_enabled and not debug_mode():
            return shortcut(*call, stream=stream)
        return stock(runner, *call, stream=stream)

    return run


def _dispatcher_for(tuner: Any, call: Call, state: State) -> Dispatcher | bool:
    """False if this launch is to run as torch has it."""
    if tuner.triton_interpret or tuner.device_props.type not in ("cuda", "hip") or is_capturing():
        return False
    if not tuner.launchers:
        tuner.precompile()
    if len(tuner.launchers) > 1:
        tuner.autotune_to_one_config(*call)
    is_tuned = getattr(tuner.launchers[0].config, "found_by_coordesc", False)
    if tuner.inductor_meta.get("coordinate_descent_tuning") and not is_tuned:
        return False
    found: Dispatcher | bool = False
    try:
        found = Dispatcher(InductorHost(tuner), state)
    except Exception as error:
        leave_alone(tuner.fn.__name__, error, state)
    weakref.finalize(tuner, state.dispatchers.pop, id(tuner), None)
    state.dispatchers[id(tuner)] = found
    return found


class _Requested(BaseException):
    """Leaves torch's compilation once it has said what to compile, without its log of errors."""


class InductorHost(Host):
    """A runner is a copy of torch's autotuner that holds one launcher."""

    def __init__(self, tuner: Any) -> None:
        (launcher,), meta = tuner.launchers, tuner.triton_meta
        if launcher.store_cubin:
            raise Unsuited("torch takes its code for a C++ wrapper")
        check_is_plain({})
        self._pipeline, self._config = current(), launcher.config
        self.name, self.stock = tuner.fn.__name__, _twin(tuner, launcher)
        self.identity = f"{launcher.cache_hash}{self._pipeline and self._pipeline.key}"
        self.family = hashlib.sha256(tuner.fn.src.encode()).hexdigest()
        self.budget = self.identity
        code = launcher.__code__
        places = {name: f"call[{n}]" for n, name in enumerate(code.co_varnames[: code.co_argcount])}
        self.grid_places = [places[n] for n in tuner.inductor_meta.get("extra_launcher_args", ())]
        self.arguments = [
            argument
            for n, name in enumerate(tuner.fn.arg_names)
            if name in places and name in meta["signature"] and name not in meta["constants"]
            for argument in arguments_of(
                name, places[name], meta["signature"][name], (n,), meta["configs"][0]
            )
        ]
        self._grid_readers: dict[Any, Any] = {}

    @cached_property
    def function(self) -> Any:
        """A kernel that comes from a worker or a cache has lost its Python function."""
        tuner = self.stock
        return tuner.fn if tuner.fn.fn else runpy.run_path(tuner.filename)[self.name].fn

    def _torch_config(self, config: Config) -> Any:
        changed = copy.copy(self._config)
        changed.kwargs = {name: config.get(name, old) for name, old in changed.kwargs.items()}
        changed.num_warps = config.get("num_warps", changed.num_warps)
        return changed

    def _precompile(self, config: Config, compile: Callable[..., Any]) -> Any:
        torchs_own = inspect.unwrap(type(self.stock)._precompile_config)
        method = _with_globals(torchs_own, triton=Overlay(triton, compile=compile))
        return method(self.stock, self._torch_config(config))

    def request(self, config: Config) -> Request:
        def leave(source: Any, target: Any, options: dict[str, Any]) -> None:
            raise _Requested(Request(source, target, options))

        try:
            self._precompile(config, leave)
        except _Requested as requested:
            found: Request = requested.args[0]
            return found
        raise Unsuited("this torch compiles in a way that is not known here")

    def ttir(self, config: Config) -> str:
        request = self.request(config)
        if self.function.is_gluon():
            raise Unsuited("it is written in Gluon, so its layouts are set")
        request.source.fn = self.function
        return make_ttir(request)

    def compile(self, request: Request) -> Any:
        with pinned(self._pipeline):
            return triton.compile(request.source, target=request.target, options=request.options)

    def runner(self, config: Config, kernel: Any) -> Any:
        result = self._precompile(config, lambda *_, **__: kernel)
        twin = _twin(self.stock, result.make_launcher())
        twin.compile_results = [result]
        return twin

    def launch(self, runner: Any, call: Call, stream: int) -> None:
        runner.launchers[0](*call, stream=stream)

    def grid(self, runner: Any, call: Call) -> tuple[int, ...]:
        """From the launcher's own code, so that a condition sees the grid that will run."""
        launcher = runner.launchers[0]
        if launcher not in self._grid_readers:
            seen: list[tuple[int, ...]] = []
            reader = _with_globals(launcher, runner=lambda *passed: seen.append(passed[:3]))
            self._grid_readers[launcher] = reader, seen
        reader, seen = self._grid_readers[launcher]
        reader(*call, stream=0)
        return tuple(seen.pop())

    def grid_for(self, config: Config, call: Call) -> tuple[int, ...]:
        if not config:
            return self.grid(self.stock, call)
        return tuple(self.stock._interpret_args_grid(call, self._torch_config(config))[1])

    def other_configs(self) -> list[Config]:
        """More elements for each thread, or fewer: steps that torch's own tuner may take too."""
        tuner, blocks, warps = self.stock, self._config.kwargs, self._config.num_warps
        is_plain = (
            tuner.inductor_meta.get("grid_type") in _TUNABLE_GRIDS and not tuner.custom_kernel
        )
        if not is_plain or tuner.heuristic_type.name not in _TUNABLE_KINDS:
            return []
        if tuner.deterministic_mode or not set(blocks) <= set(_BLOCKS):
            return []
        limits = tuner.coordesc_tuner
        found: list[Config] = [{"num_warps": warps // 2}]
        found += [{name: size * 2} for name, size in blocks.items()]
        if "XBLOCK" in blocks:
            found.append({"XBLOCK": blocks["XBLOCK"] * 2, "num_warps": warps // 2})
        if prod(blocks.values()) >= 8 * 32 * warps:
            found.append({"num_warps": warps * 2})
        return [
            config
            for config in found
            if not any(limits.value_too_large(*item) or not item[1] for item in config.items())
            and prod((blocks | config).get(n, 1) for n in _BLOCKS)
            <= _MOST_PER_THREAD * 32 * config.get("num_warps", warps)
        ]


def _twin(tuner: Any, launcher: Any) -> Any:
    twin = object.__new__(type(tuner))
    vars(twin).update(vars(tuner), launchers=[launcher], _cached_launcher=None)
    is_plain = getattr(launcher, "_is_static", False) and not any(map(vars(tuner).get, _NEED_RUN))
    twin.tritonir_shortcut = launcher if is_plain else None
    return twin


def _with_globals(function: Any, **names: Any) -> FunctionType:
    return FunctionType(
        function.__code__,
        function.__globals__ | names,
        None,
        function.__defaults__,
        function.__closure__,
    )
