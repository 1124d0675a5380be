"""Warp specialisation, mbarriers, and the waits for asynchronous work."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import product

import numpy as np

from tritonir.interpreter.machine import MEANINGS, Compute, Machine, Step
from tritonir.interpreter.meanings import always, by_name, control, meaning
from tritonir.interpreter.synchronisation.clocks import Engine
from tritonir.ir import Function, Operation, Region, Value
from tritonir.launches.dtypes import Array, Data
from tritonir.layouts.registry import layout_of
from tritonir.targets import target_of

# These order the threads of one partition, or the CTAs of a cluster, which run in step here.
WITHOUT_EFFECT = (
    *("gpu.barrier", "ttg.barrier", "ttg.local_barrier", "ttg.local_dealloc", "llvm.fence"),
    *("tt.grid_dependency_wait", "tt.grid_dependency_launch_dependents", "amdg.cond_barrier"),
    *("rocdl.s.setprio", "rocdl.sched.barrier", "rocdl.sched.group.barrier", "rocdl.iglp.opt"),
    *("rocdl.barrier", "rocdl.s.barrier", "amdg.instruction_sched_hint", "ttng.tmem_wait"),
    *("ttng.fence_async_shared", "ttng.tensormap_fenceproxy_acquire", "ttng.cluster_barrier"),
    *("ttng.cluster_arrive", "ttng.cluster_wait", "ttng.fence_mbarrier_init_release_cluster"),
    *("amdg.cluster_barrier_arrive", "amdg.cluster_barrier_wait"),
)
MEANINGS.update(dict.fromkeys(WITHOUT_EFFECT, always(lambda *_: None)))


@control("ttg.warp_specialize")
def _specialise(op: Operation, machine: Machine) -> Step:
    default, workers = op.regions[0], op.regions[1].entry.terminator

    def run_default() -> None:
        machine.copy(op.results, machine.run(default).operands)

    def run_worker(region: Region) -> None:
        machine.run(region)

    bodies: list[Step] = [run_default]
    bodies += [partial(run_worker, region) for region in workers.regions]

    def specialise() -> None:
        for region in workers.regions:
            machine.copy(region.entry.arguments, workers.operands)
        partition = machine.sync.partition
        shared_calls, partition.calls = partition.calls, []
        machine.sync.specialise(bodies, op.attr("partitionNumWarps"))
        partition.calls = shared_calls

    return specialise


def cluster_bases(view: Value, machine: Machine) -> Sequence[Sequence[int]]:
    """For each bit of a CTA's number, the part of the view that it selects; zeros for a copy."""
    if machine.module.attr("ttg.num-ctas", 1) == 1:
        return ()
    return getattr(layout_of(view.type), "cga", ())


def _threads(machine: Machine) -> int:
    lanes: int = machine.module.attr("ttg.threads-per-warp", 32)
    return machine.sync.partition.warps * lanes


@meaning("ttng.init_barrier", "amdg.init_barrier")
def _initialise(op: Operation, machine: Machine) -> Compute:
    return lambda view: machine.sync.initialise(view, op.attr("count"))


@meaning("ttng.inval_barrier")
def _invalidate(op: Operation, machine: Machine) -> Compute:
    return lambda view: machine.sync.invalidate(view)


@meaning("ttng.arrive_barrier", "ttng.barrier_expect")
def _arrive(op: Operation, machine: Machine) -> Compute:
    senders = 1 << int(op.attr("multicastCTA", op.attr("ctaMask", 0))).bit_count()
    count, size = op.attr("count", 1) * senders, op.attr("size", 0)

    def arrive(view: Array, pred: Data = True) -> None:
        if pred:
            machine.sync.arrive(op, view, count, size)

    return arrive


@meaning("amdg.arrive_barrier")
def _arrive_from_each_thread(op: Operation, machine: Machine) -> Compute:
    def arrive(view: Array) -> Data:
        before = machine.sync.parity(op, view)
        machine.sync.arrive(op, view, op.attr("count") * _threads(machine))
        return np.int32(before)

    return arrive


@meaning("ttng.async_copy_mbarrier_arrive", "amdg.async_copy_mbarrier_arrive")
def _arrive_after_copies(op: Operation, machine: Machine) -> Compute:
    """Unless told not to, NVIDIA's first raises the count by as much as it will arrive."""
    counts = op.name.startswith("amdg.") or bool(op.attr("noIncrement"))
    return lambda view: machine.sync.arrive(op, view, counts * _threads(machine), after=Engine.COPY)


def committing_ctas(views: Sequence[Value], machine: Machine) -> int:
    """A multicast commit reaches each CTA that shares one of these operands with its sender."""
    shared = [view for view in views if "shared_memory" in str(view.type)]
    bases = [found for view in shared if (found := cluster_bases(view, machine))]
    if not bases:
        return 1
    in_pairs = bool(machine.module.attr("ttng.two-ctas"))
    return sum(
        any(
            not any(bit and any(basis) for bit, basis in zip(bits, each, strict=True))
            for each in bases
        )
        for bits in product((0, 1), repeat=len(bases[0]))
        if not (in_pairs and bits[0])
    )


@meaning("ttng.tc_gen5_commit")
def _commit_dots(op: Operation, machine: Machine) -> Compute:
    count = committing_ctas(op.operand_group("descs"), machine)

    def commit(barrier: Array, pred: Data = True, **_: Data) -> None:
        if pred:
            machine.sync.arrive(op, barrier, count, after=Engine.TENSOR_CORE)

    return by_name(op, commit)


@meaning("ttng.wait_barrier", "amdg.wait_barrier")
def _wait(op: Operation, machine: Machine) -> Compute:
    def wait(alloc: Array, phase: Data, pred: Data = True, **_: Data) -> None:
        if pred:
            with _own_frames(machine):
                machine.sync.wait(op, alloc, int(phase) & 1)

    return by_name(op, wait)


@contextmanager
def _own_frames(machine: Machine) -> Iterator[None]:
    """While one partition waits inside a function, another may call it too."""
    values = machine.values
    frames = (value for callee in machine.sync.partition.calls for value in _values_of(callee))
    saved = {value: values[value] for value in frames if value in values}
    yield
    values.update(saved)


def _values_of(function: Function) -> Iterator[Value]:
    for op in function.walk():
        yield from op.results
        for region in op.regions:
            yield from (argument for block in region.blocks for argument in block.arguments)


@meaning("ttg.async_commit_group")
def _commit_copies(op: Operation, machine: Machine) -> Compute:
    return lambda *_: machine.sync.commit(Engine.COPY)


@meaning("ttg.async_wait")
def _wait_for_copies(op: Operation, machine: Machine) -> Compute:
    """On AMD, Triton works out the number to wait for from the tokens, where there are any."""
    target, pending = target_of(machine.module), op.attr("num")
    if target and target.backend == "cuda":
        return lambda *_: machine.sync.finish(Engine.COPY, pending)

    def wait(*tokens: Data) -> None:
        if not pending:
            machine.sync.commit(Engine.COPY)
        machine.sync.finish(Engine.COPY, pending, tokens)

    return wait


@meaning("amdg.async_tdm_wait")
def _wait_for_tiles(op: Operation, machine: Machine) -> Compute:
    return lambda *tokens: machine.sync.finish(Engine.TDM, op.attr("num"), tokens)


@meaning(
    "amdg.async_wait",
    "amdg.memory_counter_wait",
    "rocdl.s.waitcnt",
    "amdg.async_tdm_intrinsic_wait",
)
def _wait_for_instructions(op: Operation, machine: Machine) -> Compute:
    """These count machine instructions, which are not known here. They are taken to suffice."""
    engine = Engine.TDM if "tdm" in op.name else Engine.COPY

    def wait(*_: Data) -> None:
        machine.sync.commit(engine)
        machine.sync.finish(engine, 0)

    return wait


@meaning("ttng.async_tma_store_wait")
def _wait_for_stores(op: Operation, machine: Machine) -> Compute:
    return lambda: machine.sync.finish(Engine.TMA_STORE, op.attr("pendings"))


@meaning("ttng.warp_group_dot_wait")
def _wait_for_dots(op: Operation, machine: Machine) -> Compute:
    def wait(*data: Data) -> Data:
        machine.sync.finish(Engine.WARP_GROUP_DOT, op.attr("pendings"))
        return data[0] if len(data) == 1 else data

    return wait


class DotResults:
    """Watches for a use of the registers that an asynchronous dot has yet to fill."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine

    @classmethod
    def needed_in(cls, machine: Machine) -> list[DotResults]:
        dots = machine.module.walk("ttng.warp_group_dot")
        return [cls(machine)] if any(dot.attr("isAsync") for dot in dots) else []

    def after(self, op: Operation) -> Step | None:
        machine = self._machine
        used = [value for value in op.operands if "nvidia_mma" in _layout_name(value)]
        # Triton's own flattened loops pass an unfinished sum through a select.
        if not used or op.name.startswith(("ttng.warp_group_dot", "arith.select")):
            return None
        return lambda: machine.sync.access(op, [machine.values[value] for value in used])

    def assigned(self, targets: Sequence[Value], sources: Sequence[Value] | None) -> None:
        pass


def _layout_name(value: Value) -> str:
    return getattr(value.type.encoding, "name", "")
