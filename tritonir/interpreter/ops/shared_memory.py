"""Shared and tensor memory. A descriptor is a NumPy view, and every copy completes at once."""

from __future__ import annotations

import numpy as np

from tritonir.interpreter.machine import MEANINGS, Compute, Machine, Unsupported
from tritonir.interpreter.meanings import always, by_name, meaning
from tritonir.interpreter.ops.shapes import window
from tritonir.ir import Operation
from tritonir.launches.dtypes import Array, Data, dtype_of, in_full

_ONLY_SYNCHRONISING = (
    *("gpu.barrier", "ttg.barrier", "ttg.local_barrier", "ttg.local_dealloc", "ttg.async_wait"),
    *("ttg.async_commit_group", "tt.grid_dependency_wait", "tt.grid_dependency_launch_dependents"),
    *("rocdl.s.setprio", "rocdl.sched.barrier", "rocdl.sched.group.barrier", "rocdl.iglp.opt"),
    *("rocdl.barrier", "rocdl.s.barrier", "rocdl.s.waitcnt", "amdg.instruction_sched_hint"),
    *("llvm.fence", "amdg.cond_barrier", "amdg.async_wait", "amdg.memory_counter_wait"),
    *("ttng.fence_async_shared", "ttng.init_barrier", "ttng.inval_barrier", "ttng.wait_barrier"),
    *("ttng.arrive_barrier", "ttng.barrier_expect", "ttng.tc_gen5_commit", "ttng.tmem_wait"),
    *("ttng.async_tma_store_wait", "ttng.tensormap_fenceproxy_acquire"),
    "ttng.async_copy_mbarrier_arrive",
)
MEANINGS.update(dict.fromkeys(_ONLY_SYNCHRONISING, always(lambda *_: None)))
MEANINGS["ttng.warp_group_dot_wait"] = always(lambda *data: data if len(data) > 1 else data[0])


@meaning("rocdl.workitem.id.x", "gpu.thread_id", "ttg.warp_id")
def _thread_id(op: Operation, machine: Machine) -> Compute:
    """A program has no threads here. Ping-pong schedules only ask in order to pick a barrier."""
    pending, seen = [op], {op}
    while pending:
        for user in (user for result in pending.pop().results for user in result.users):
            if user.name.startswith("arith.") and user not in seen:
                seen.add(user)
                pending.append(user)
            elif user not in seen and user.name not in _ONLY_SYNCHRONISING:
                raise Unsupported(f"threads, and here '{op.name}' reaches '{user.name}'")
    zero = np.int64(0) if op.name == "gpu.thread_id" else np.int32(0)
    return lambda: zero


def _with_token(op: Operation, data: Data) -> Data:
    """Tensor-memory ops may return a token after their result."""
    if any(result.type.shape for result in op.results[1:]):
        raise Unsupported(f"'{op.name}' with several results")
    return (data, None) if len(op.results) == 2 else data


@meaning("ttg.local_alloc", "ttng.tmem_alloc")
def _allocate(op: Operation, machine: Machine) -> Compute:
    shape, dtype = op.results[0].type.shape, dtype_of(op.results[0].type)

    def allocate(contents: Data = None) -> Data:
        if contents is None:
            contents = machine.choices.where_undefined(op, np.True_, dtype.type(0))
        return _with_token(op, np.full(shape, contents, dtype))

    return allocate


@meaning("ttg.local_load", "ttng.tmem_load")
def _load(op: Operation, machine: Machine) -> Compute:
    return lambda view, *_: _with_token(op, view.copy())


@meaning("ttg.local_store", "ttng.tmem_store")
def _store(op: Operation, machine: Machine) -> Compute:
    def store(src: Data, dst: Array, pred: Data = True, **_: Data) -> None:
        if pred:
            dst[...] = src

    return by_name(op, store)


@meaning("ttg.local_scatter")
def _scatter(op: Operation, machine: Machine) -> Compute:
    shape, axis = op.operands[1].type.shape, op.attr("axis")
    size = op.operands[0].type.shape[axis]

    def scatter(view: Array, values: Data, indices: Data, *_: Data) -> None:
        places = list(np.indices(shape))
        chosen = places[axis] = in_full(indices, shape)
        inside = (chosen >= 0) & (chosen < size)
        text = "out-of-bounds scatter to element {} along an axis of " + str(size)
        machine.report(op, "out-of-bounds", ~inside, shape, lambda lane: text.format(chosen[lane]))
        view[tuple(place[inside] for place in places)] = in_full(values, shape)[inside]

    return scatter


@meaning("ttg.memdesc_index", "ttg.memdesc_subview", "ttg.memdesc_subslice")
def _part(op: Operation, machine: Machine) -> Compute:
    whole, shape = op.operands[0].type.shape, op.result.type.shape
    sizes = (1,) * (len(whole) - len(shape)) + shape

    def part(view: Array, *indices: Data) -> Array:
        given = tuple(map(int, indices)) or op.attr("offsets")
        starts = given + (0,) * (len(whole) - len(given))
        if any(not 0 <= s <= n - size for s, size, n in zip(starts, sizes, whole, strict=True)):
            text = f"out-of-bounds view at {list(starts)} of shared memory of shape {list(whole)}"
            machine.report(op, "out-of-bounds", np.True_, (), lambda _: text)
            return np.zeros(shape, view.dtype)
        return view[window(starts, sizes)].reshape(shape)

    return part


@meaning("ttng.tmem_subslice")
def _tensor_memory_part(op: Operation, machine: Machine) -> Compute:
    shape = op.result.type.shape
    starts = [0] * len(shape)
    starts[op.attr("dim", 1) - 2] = op.attr("offset", op.attr("N"))
    return lambda view: view[window(tuple(starts), shape)]


@meaning("ttg.memdesc_reshape")
def _reshape(op: Operation, machine: Machine) -> Compute:
    def reshape(view: Array) -> Array:
        reshaped = view.reshape(op.result.type.shape)
        if not np.may_share_memory(view, reshaped):
            raise Unsupported("'ttg.memdesc_reshape' of a transposed or sliced view")
        return reshaped

    return reshape
