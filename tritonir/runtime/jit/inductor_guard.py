"""Checks a launch condition in front of the kernels of torch.compile.

torch compiles, tunes and caches code that has no condition. Where a pass wanted one, the process
that launches compiles a variant, which only the check leads to.
"""

from __future__ import annotations

import contextlib
import functools
import warnings
import weakref
from collections.abc import Callable
from typing import Any

from triton.compiler.compiler import compile as compile_source

from tritonir.runtime.acceleration.host import Unsuited
from tritonir.runtime.acceleration.inductor_host import InductorHost
from tritonir.runtime.acceleration.timing import is_capturing
from tritonir.runtime.jit.choosing import Call, Chooser, Places, Record
from tritonir.runtime.jit.guard import can_check
from tritonir.runtime.jit.pipeline import Pipeline
from tritonir.runtime.jit.replacing import replace_attribute
from tritonir.runtime.jit.report import METADATA_KEY, PassWarning, reports
from tritonir.runtime.jit.selection import current, pinned

# On torch's tuner, with which it comes back from a worker or a cache: by the hash of each kernel
# that a condition would improve, the key of its pipeline.
_WANTING = "tritonir_wanting"


def hook_tuner(undo: contextlib.ExitStack, heuristics: Any) -> None:
    replace_attribute(undo, heuristics.CachingAutotuner, "_precompile_config", _with_no_condition)
    replace_attribute(undo, heuristics.CachingAutotuner, "run", _checking)


def _with_no_condition(precompile: Any) -> Any:
    @functools.wraps(precompile)
    def precompile_plainly(tuner: Any, *arguments: Any, **named: Any) -> Any:
        pipeline = current()
        # A C++ wrapper launches the code by itself, so there the kernel checks.
        if pipeline is None or tuner.inductor_meta.get("store_cubin"):
            return precompile(tuner, *arguments, **named)
        with pinned(pipeline.unconditional):
            result = precompile(tuner, *arguments, **named)
        report = reports[pipeline.root_key].get(result.kernel.hash)
        if report and report.wants_condition:
            from torch._inductor.runtime.runtime_utils import triton_hash_to_path_key

            wanting = vars(tuner).setdefault(_WANTING, {})
            wanting[triton_hash_to_path_key(result.kernel.hash)] = pipeline.root_key
            del reports[pipeline.root_key][result.kernel.hash]  # The variant's takes its place.
        return result

    return precompile_plainly


def _checking(stock: Any) -> Any:
    pipeline = current()
    assert pipeline is not None
    choosers = weakref.WeakKeyDictionary[Any, Callable[[Call], Any] | None]()

    def run(tuner: Any, *call: Any, stream: int, **named: Any) -> Any:
        choose = None if named else choosers.get(tuner)
        result = stock(choose(call) if choose else tuner, *call, stream=stream, **named)
        # After the first launch, in which torch settles on a configuration.
        if not (choose or named or tuner in choosers or is_capturing()):
            choosers[tuner] = _chooser_for(tuner, call, pipeline)
        return result

    return run


def _chooser_for(tuner: Any, call: Call, pipeline: Pipeline) -> Callable[[Call], Any] | None:
    wanting = vars(tuner).get(_WANTING, {})
    if [wanting.get(launcher.cache_hash) for launcher in tuner.launchers] != [pipeline.key]:
        return None
    try:
        return _compile_variants(InductorHost(tuner), call, pipeline)
    except Unsuited:
        return None
    except Exception as error:
        message = f"tritonir cannot check the launches of {tuner.fn.__name__}: {error}"
        warnings.warn(message, PassWarning, stacklevel=2)
        return None


def _compile_variants(host: InductorHost, call: Call, pipeline: Pipeline) -> Callable[[Call], Any]:
    source, target, options = host.request({})
    if not can_check(source):
        raise Unsuited("it takes a tensor descriptor")
    source.fn = host.function

    def compile_with(variant: Pipeline) -> tuple[Any, Record]:
        with pinned(variant, source):
            kernel = compile_source(source, target=target, options=options)
        record: Record = getattr(kernel.metadata, METADATA_KEY)
        return host.runner({}, kernel), record | {"hash": kernel.hash}

    def compile_for(launch: Any) -> tuple[Any, Record]:
        if launch is None or not pipeline.replaces_buffer_pass:
            return host.stock, {"condition": None, "remarks": []}
        return compile_with(pipeline.for_launch(launch))

    places = Places(
        [(argument.place, argument.kind) for argument in host.arguments],
        [f"grid_of(call)[{axis}]" for axis in range(3)],
    )
    grid_of = functools.partial(host.grid, host.stock)
    # Most of torch's pointers bear no mark, so only a launch shows which tensors are small.
    example = places.read(call, grid_of=grid_of) if pipeline.replaces_buffer_pass else None
    first = compile_with(pipeline.for_launch(example) if example else pipeline)
    choose = Chooser(places, first, compile_for, grid_of=grid_of).choose
    report = reports[pipeline.key][first[1]["hash"]]

    def runner_for(call: Call) -> Any:
        runner, converts_less = choose(call)
        report.fallbacks += converts_less
        return runner

    return runner_for
