"""Puts the dispatcher in front of the kernels of `@triton.jit`."""

from __future__ import annotations

import contextlib
import dataclasses
import operator
import sys
import weakref
from typing import Any

import triton
from triton.compiler.compiler import ASTSource, CompiledKernel, make_backend
from triton.knobs import HookChain

from tritonir.runtime.acceleration.dispatcher import Dispatcher, leave_alone
from tritonir.runtime.acceleration.host import Call, Config, Host, Request, Unsuited, arguments_of
from tritonir.runtime.acceleration.records import State
from tritonir.runtime.acceleration.sources import Rewritten, check_is_plain, make_ttir
from tritonir.runtime.jit.patches import compile_checked
from tritonir.runtime.jit.replacing import replace_attribute
from tritonir.runtime.jit.report import METADATA_KEY
from tritonir.runtime.jit.selection import in_use

# A launcher takes the grid, the stream, two handles, three values for profilers, then the rest.
_STREAM, _HANDLES, _PROFILERS, _ARGUMENTS = 3, 4, 6, 9


def hook_jit(undo: contextlib.ExitStack, state: State) -> None:
    known = state.dispatchers

    def hooked(stock: property) -> property:
        def run(kernel: Any) -> Any:
            try:
                return known[id(kernel)]
            except KeyError:
                launcher = stock.__get__(kernel)
            # torch.compile keeps the launchers of its own kernels, and has its own hook.
            is_torchs = sys._getframe(1).f_globals.get("__name__", "").startswith("torch._inductor")
            if not is_torchs and not isinstance(kernel.src, Rewritten):
                launcher = _dispatching(kernel, launcher, state)
            weakref.finalize(kernel, known.pop, id(kernel), None)
            return known.setdefault(id(kernel), launcher)

        return property(run)

    replace_attribute(undo, CompiledKernel, "run", hooked)
    replace_attribute(undo, CompiledKernel, "launch_metadata", _only_for_profilers)


def _only_for_profilers(stock: Any) -> Any:
    """Triton describes each launch to its hooks, even to none. Skipping that pays for a look-up."""
    knobs = triton.knobs.runtime

    def launch_metadata(kernel: Any, *launch: Any, **named: Any) -> Any:
        enter, leave = knobs.launch_enter_hook, knobs.launch_exit_hook
        is_unheard = type(enter) is type(leave) is HookChain and not (enter.calls or leave.calls)
        if is_unheard and kernel.function is not None:  # Else the stock method loads the kernel.
            return None
        return stock(kernel, *launch, **named)

    return launch_metadata


def _dispatching(kernel: Any, launcher: Any, state: State) -> Any:
    try:
        dispatcher = Dispatcher(_JitHost(kernel, launcher), state)
    except Exception as error:
        leave_alone(kernel.name, error, state)
        return launcher
    key_of, choices, choose = dispatcher.key_of, dispatcher.choices, dispatcher.choose

    def launch(*call: Any) -> Any:
        try:
            (run, handles, _), record = choices[key_of(call)]
        except (KeyError, TypeError, AttributeError):
            (run, handles, _), record = choose(call, call[_STREAM])
        record.launches += 1
        x, y, z, stream, function, packed, described, enter, leave = call[:_ARGUMENTS]
        if handles:
            function, packed = handles
        if described is None and type(enter) is HookChain:
            enter = leave = None
        return run(x, y, z, stream, function, packed, described, enter, leave, *call[_ARGUMENTS:])

    return launch


class _JitHost(Host):
    """A runner is a launcher, the handles that replace the caller's, and what keeps them loaded."""

    grid_places = ("call[0]", "call[1]", "call[2]")

    def __init__(self, kernel: Any, launcher: Any) -> None:
        source, metadata = kernel.src, kernel.metadata._asdict()
        if type(source) is not ASTSource:
            raise Unsuited("it is written in Gluon or compiled from a file, so its layouts are set")
        check_is_plain(metadata)
        self.name, self.identity, self.stock = kernel.name, kernel.hash, (launcher, (), None)
        self.family = source.fn.cache_key
        self.never_constant = [each.name for each in source.fn.params if each.do_not_specialize]
        self.arguments = [
            argument
            for n, (name, kind) in enumerate(source.signature.items())
            for argument in arguments_of(name, f"call[{_ARGUMENTS + n}]", kind, (n,), source.attrs)
        ]
        # A variant gets the passes that its stock kernel had.
        key = metadata.get(METADATA_KEY, {}).get("pipeline")
        self._pipeline = next((each for each in in_use if each.key == key), None)
        if key and self._pipeline is None:
            raise Unsuited("it was compiled with passes that are no longer in use")
        chosen = [
            source.constants.get((each.num,)) for each in source.fn.params if each.is_constexpr
        ]
        pointers = [each.kind for each in self.arguments if each.kind[0] == "*"]
        shape = metadata["num_warps"], metadata["num_stages"]
        self.budget = str((self.family, chosen, pointers, shape, key))
        self._source, self._metadata = source, metadata
        self._asm = kernel.asm

    def request(self, config: Config) -> Request:
        target = self._metadata["target"]
        fields = dataclasses.fields(make_backend(target).parse_options({}))
        options = {field.name: _as_before_json(self._metadata[field.name]) for field in fields}
        return Request(self._source, target, options)

    def ttir(self, config: Config) -> str:
        return self._asm.get("ttir") or make_ttir(self.request(config))

    def compile(self, request: Request) -> Any:
        source, target, options = request
        return compile_checked(
            triton.compile, self._pipeline, source, target=target, options=options
        )

    def runner(self, config: Config, kernel: Any) -> Any:
        run = kernel.run  # This loads it, which sets `function`.
        if type(kernel) is not CompiledKernel:  # It has a launch check and handles of its own.
            return run, (), kernel
        return run, (kernel.function, kernel.packed_metadata), kernel

    def launch(self, runner: Any, call: Call, stream: int) -> None:
        run, handles, _ = runner
        handles = handles or call[_HANDLES:_PROFILERS]
        run(*call[:_HANDLES], *handles, None, None, None, *call[_ARGUMENTS:])

    def grid(self, runner: Any, call: Call) -> tuple[int, ...]:
        return tuple(map(operator.index, call[:_STREAM]))


def _as_before_json(value: Any) -> Any:
    return tuple(map(_as_before_json, value)) if isinstance(value, list) else value
