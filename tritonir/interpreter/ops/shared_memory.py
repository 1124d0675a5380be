"""Shared and tensor memory. A descriptor is a NumPy view."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from tritonir.interpreter.machine import MEANINGS, Compute, Machine, Unsupported
from tritonir.interpreter.meanings import by_name, meaning
from tritonir.interpreter.ops.casts import pack_nibbles, unpack_nibbles
from tritonir.interpreter.ops.lanes import ATOMICS
from tritonir.interpreter.ops.shapes import window
from tritonir.interpreter.ops.synchronising import WITHOUT_EFFECT, cluster_bases
from tritonir.interpreter.synchronisation.clocks import Engine
from tritonir.interpreter.synchronisation.guises import reinterpreting
from tritonir.ir import Operation
from tritonir.launches.dtypes import Array, Data, dtype_of, in_full

_READ_RESHAPED = (
    *("ttg.local_load", "ttng.tmem_copy", "ttg.memdesc_reshape", "ttng.tc_gen5_mma_scaled"),
    *("ttng.wait_barrier", "ttg.local_dealloc", "scf.for", "scf.yield", "arith.select"),
)


class _Reshaped(NamedTuple):
    """A view that NumPy has no strides for."""

    source: Array
    shape: tuple[int, ...]


def memory_of(view: Array | _Reshaped) -> Array:
    return view.source if isinstance(view, _Reshaped) else view


def contents_of(view: Array | _Reshaped) -> Array:
    return memory_of(view).reshape(view.shape)


@meaning("rocdl.workitem.id.x", "gpu.thread_id", "ttg.warp_id")
def _thread_id(op: Operation, machine: Machine) -> Compute:
    """A program has no threads here. Ping-pong schedules only ask in order to pick a barrier."""
    pending, seen = [op], {op}
    while pending:
        for user in (user for result in pending.pop().results for user in result.users):
            if user.name.startswith("arith.") and user not in seen:
                seen.add(user)
                pending.append(user)
            elif user not in seen and user.name not in WITHOUT_EFFECT:
                raise Unsupported(f"threads, and here '{op.name}' reaches '{user.name}'")
    zero = np.int64(0) if op.name == "gpu.thread_id" else np.int32(0)
    return lambda: zero


def _with_token(op: Operation, data: Data) -> Data:
    """Tensor-memory ops may return a token after their result."""
    return (data, None) if len(op.results) == 2 else data


@meaning("ttg.local_alloc", "ttng.tmem_alloc")
def _allocate(op: Operation, machine: Machine) -> Compute:
    shape, dtype = op.results[0].type.shape, dtype_of(op.results[0].type)
    # In a function that is called twice, the op stands for two allocations.
    reuses_memory = machine.module.kernel.op in op.ancestors()

    def allocate(contents: Data = None) -> Data:
        if contents is None:
            contents = machine.choices.where_undefined(op, np.True_, dtype.type(0))
        array = np.full(shape, contents, dtype)
        machine.sync.allocate(op, array, reuses_memory=reuses_memory)
        if op.operands:
            machine.sync.access(op, writes=[array])
        return _with_token(op, array)

    return allocate


@meaning("ttg.local_load", "ttng.tmem_load")
def _load(op: Operation, machine: Machine) -> Compute:
    if "redOp" in op.attributes:
        return _reducing_load(op, machine)

    def load(view: Array, *_: Data) -> Data:
        machine.sync.access(op, [memory_of(view)])
        return _with_token(op, np.array(contents_of(view)))

    return load


def _reducing_load(op: Operation, machine: Machine) -> Compute:
    """It also gives the least or the greatest element of each row."""
    is_max = "max" in str(op.attributes["redOp"])
    pick = ((np.fmin, np.fmax), (np.minimum, np.maximum))[bool(op.attr("NaN"))][is_max]

    def load(view: Array, *_: Data) -> Data:
        machine.sync.access(op, [view])
        reduced = pick.reduce(np.abs(view) if op.attr("abs") else view, axis=-1)
        return np.array(view), *[None] * (len(op.results) - 2), np.asarray(reduced)

    return load


@meaning("amdg.local_load_packed_transposed")
def _repacking_load(op: Operation, machine: Machine) -> Compute:
    """Pairs of fp4 that share a byte along one axis come to share one along the other."""
    sizes = list(zip(op.operands[0].type.shape, op.result.type.shape, strict=True))
    grows, shrinks = (
        pick(range(len(sizes)), key=lambda n: sizes[n][1] / sizes[n][0]) for pick in (max, min)
    )

    def load(view: Array, *_: Data) -> Data:
        machine.sync.access(op, [view])
        return pack_nibbles(unpack_nibbles(np.array(view), grows), shrinks).view(view.dtype)

    return load


@meaning("ttg.local_gather")
def _gather(op: Operation, machine: Machine) -> Compute:
    gather = MEANINGS["tt.gather"](op, machine)

    def read(view: Array, *rest: Data) -> Data:
        machine.sync.access(op, [view])
        return gather(np.asarray(view), *rest)

    return read


@meaning("ttng.tmem_copy")
def _copy_to_tensor_memory(op: Operation, machine: Machine) -> Compute:
    if op.operands[0].type.shape != op.operands[1].type.shape:
        raise Unsupported("'ttng.tmem_copy' of scales that are not shaped as their target")

    def copy(view: Array, target: Array, barrier: Array | None = None) -> None:
        def land() -> None:
            target[...] = contents_of(view)

        machine.sync.start(op, Engine.TENSOR_CORE, land, [memory_of(view)], [target])
        if barrier is not None:
            machine.sync.arrive(op, barrier, 1, after=Engine.TENSOR_CORE)

    return copy


@meaning("ttng.async_shared_store")
def _store_and_signal(op: Operation, machine: Machine) -> Compute:
    splits = sum(map(any, cluster_bases(op.operands[1], machine)))

    def store(src: Data, dst: Array, barrier: Array) -> None:
        machine.sync.deliver(op, barrier, dst.nbytes >> splits, partial(np.copyto, dst, src), dst)

    return store


@meaning("ttg.local_store", "ttng.tmem_store")
def _store(op: Operation, machine: Machine) -> Compute:
    def store(src: Data, dst: Array, pred: Data = True, **_: Data) -> None:
        if pred:
            machine.sync.access(op, writes=[dst])
            dst[...] = src

    return by_name(op, store)


@meaning("ttg.local_scatter", "ttg.local_atomic_scatter_rmw")
def _scatter(op: Operation, machine: Machine) -> Compute:
    shape, axis = op.operands[1].type.shape, op.attr("axis")
    size = op.operands[0].type.shape[axis]
    combine = ATOMICS[op.attr("atomic_rmw_op")] if op.results and "atomic" in op.name else None

    def scatter(view: Array, values: Data, indices: Data, *rest: Data) -> Data:
        places = list(np.indices(shape))
        chosen = places[axis] = in_full(indices, shape)
        inside = (chosen >= 0) & (chosen < size)
        text = "out-of-bounds scatter to element {} along an axis of " + str(size)
        active = rest[0] if combine and rest else np.True_
        strays, inside = active & ~inside, active & inside
        machine.report(op, "out-of-bounds", strays, shape, lambda lane: text.format(chosen[lane]))
        targets, given = tuple(place[inside] for place in places), in_full(values, shape)[inside]
        if combine is None:
            machine.sync.access(op, writes=[view])
            view[targets] = given
            return None
        # Atomics do not race with each other, so they count as reads.
        machine.sync.access(op, reads=[view])
        found, result = np.empty_like(given), np.zeros(shape, view.dtype)
        for lane, target in enumerate(zip(*targets, strict=True)):
            found[lane] = view[target]
            view[target] = combine(found[lane], given[lane])
        result[inside] = found
        return result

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
    def reshape(view: Array) -> Data:
        reshaped = memory_of(view).reshape(op.result.type.shape)
        if np.may_share_memory(memory_of(view), reshaped):
            return reshaped
        if any(user.name not in _READ_RESHAPED for user in op.result.users):
            raise Unsupported("this use of a 'ttg.memdesc_reshape' of a transposed or sliced view")
        return _Reshaped(memory_of(view), reshaped.shape)

    return reshape


@meaning("ttg.memdesc_reinterpret")
def _reinterpret(op: Operation, machine: Machine) -> Compute:
    return reinterpreting(op.operands[0].type, op.result.type)
