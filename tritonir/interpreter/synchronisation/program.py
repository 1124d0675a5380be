"""All synchronisation within one program. The CTAs of a cluster run as one, in step."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tritonir.interpreter.synchronisation import reports
from tritonir.interpreter.synchronisation.barriers import Barrier
from tritonir.interpreter.synchronisation.clocks import Clock, Engine, Moment, Queue
from tritonir.interpreter.synchronisation.guises import guise_of
from tritonir.interpreter.synchronisation.hazards import Access, History, Part
from tritonir.interpreter.synchronisation.partitions import Partition, Wait, interleave
from tritonir.interpreter.synchronisation.reports import Fault
from tritonir.ir import Operation
from tritonir.launches.dtypes import Array

Effect = Callable[[], object]
Views = Sequence[Array]
# Each instruction of these begins where the one before it ended.
_PIPELINED = (Engine.WARP_GROUP_DOT, Engine.TENSOR_CORE)


class Synchroniser:
    """`partition` is the one that is running. `faults` are the first of each rule at each op.

    Without `moves_data`, asynchronous work is followed but not done.
    """

    def __init__(self, warps: int, *, moves_data: bool = True) -> None:
        self._moves_data = moves_data
        self.partition = Partition("the default partition", warps)
        self.faults: dict[tuple[Operation, str], Fault] = {}
        self._histories: dict[int, History] = {}
        self._latest: dict[Operation, History] = {}
        self._barriers: dict[Part, Barrier] = {}

    def specialise(self, bodies: Sequence[Effect], warps: Sequence[int]) -> None:
        """The first body is the default partition's, and the others have so many warps each."""
        default = self.partition
        workers = [Partition(f"partition {index}", count) for index, count in enumerate(warps)]
        for worker in workers:
            default.tell(worker.clock)
        interleave(dict(zip([default, *workers], bodies, strict=True)), self._choose)
        self.partition = default
        for worker in workers:
            worker.tell(default.clock)

    def _choose(self, ready: list[Partition]) -> Partition:
        self.partition = ready[-1]
        return self.partition

    def allocate(self, op: Operation, array: Array, *, reuses_memory: bool) -> None:
        """An op in a loop gets the same memory each time, if it `reuses_memory`."""
        name = (op.loc and op.loc.name) or f"%{op.results[0].name}"
        history = self._histories[id(array)] = History(name, array)
        weakref.finalize(array, self._histories.pop, id(array)).atexit = False
        if reuses_memory:
            history.parts = self._latest.get(op, history).parts
            for part in history.parts.values():
                self._barriers.pop(part, None)
            self._latest[op] = history

    def access(self, op: Operation, reads: Views = (), writes: Views = ()) -> None:
        """By an op that is over when the next begins."""
        self._touch(op, self.partition.now, reads, writes)

    def start(
        self, op: Operation, engine: Engine, effect: Effect, reads: Views = (), writes: Views = ()
    ) -> None:
        self._touch(op, self.partition.queue(engine).start(), reads, writes)
        if self._moves_data:
            effect()

    def commit(self, engine: Engine) -> Moment:
        """Close a group of what was started. Gives a token for it."""
        return self.partition.queue(engine).commit()

    def finish(self, engine: Engine, pending: int, tokens: Sequence[object] = ()) -> None:
        """Wait for all groups but the last `pending`, and for those of the tokens."""
        for moment in (self.partition.queue(engine).all_but(pending), *tokens):
            if isinstance(moment, Moment):
                self.partition.clock.learn(moment)

    def initialise(self, view: Array, count: int) -> None:
        if part := self._part(view):
            self._barriers[part] = Barrier(part.name, count)

    def invalidate(self, view: Array) -> None:
        if part := self._part(view):
            self._barriers.pop(part, None)

    def arrive(
        self, op: Operation, view: Array, count: int, size: int = 0, after: Engine | None = None
    ) -> None:
        """`size` more bytes are to be expected. With `after`, it arrives once that work is over."""
        if barrier := self._barrier(op, view):
            cause = self.partition.queue(after).start() if after else self.partition.now
            self._signal(op, barrier, cause, count, size)

    def deliver(self, op: Operation, view: Array, size: int, effect: Effect, target: Array) -> None:
        """A copy that tells a barrier of its bytes as they land."""
        if barrier := self._barrier(op, view):
            self._touch(op, barrier.next_end, (), [target])
            self._signal(op, barrier, barrier.next_end, 0, -size)
        if self._moves_data:
            effect()

    def parity(self, op: Operation, view: Array) -> int:
        barrier = self._barrier(op, view)
        return len(barrier.ended) % 2 if barrier else 0

    def wait(self, op: Operation, view: Array, parity: int) -> None:
        barrier, partition = self._barrier(op, view), self.partition
        if barrier is None:
            return
        # It returns while the phase under way has the other parity, at the earliest as here.
        known = barrier.phases_known(partition.clock)
        needed = known + (known % 2 == parity)
        if len(barrier.ended) < needed:
            partition.block(Wait(op, lambda: len(barrier.ended) >= needed, barrier.lack))
        if needed:
            partition.clock.merge(barrier.ended[needed - 1].clock)
        if len(barrier.ended) > needed:
            self.note(reports.overtaken(op, barrier))
        barrier.phase.waits.append((op, partition.now))

    def end(self) -> None:
        """The program's memory goes to another, though a TMA store may still be reading it."""
        for history in (*self._histories.values(), *self._latest.values()):
            for part in history.parts.values():
                for access in part.conflicts(self.partition.clock, is_write=True):
                    counter = access.end.counter
                    if isinstance(counter, Queue) and counter.engine is Engine.TMA_STORE:
                        self.note(reports.outlives_program(access, part))

    def note(self, fault: Fault) -> None:
        self.faults.setdefault((fault.op, fault.rule), fault)

    def _signal(
        self, op: Operation, barrier: Barrier, cause: Moment, count: int, size: int
    ) -> None:
        before = Clock(self.partition.clock)
        if isinstance(cause.counter, Queue):
            before.learn(cause)
        if barrier.phases_known(before) < len(barrier.ended):
            self.note(reports.too_early(op, barrier))
        self.partition.tell(barrier.phase.clock)
        for wait in barrier.signal(cause, count, size):
            self.note(reports.overtaken(wait, barrier))

    def _barrier(self, op: Operation, view: Array) -> Barrier | None:
        part = self._part(view)
        if part and part not in self._barriers:
            self.note(reports.not_initialised(op, part))
        return self._barriers.get(part) if part else None

    def _part(self, view: Array) -> Part | None:
        """None for a view that was out of bounds, which has been reported."""
        whole = view
        while isinstance(whole.base, np.ndarray):
            whole = whole.base
        history = self._histories.get(id(whole))
        return history.part(view) if history else None

    def _touch(self, op: Operation, end: Moment, reads: Views, writes: Views) -> None:
        made = partial(Access, op, self.partition.name, end)
        for access, views in ((made(False), reads), (made(True), writes)):
            for view in views:
                if part := self._part(view):
                    self._check(access, part)
                    part.record(access)
                    part.note_guise(access, guise_of(view), matters=self._moves_data)

    def _check(self, access: Access, part: Part) -> None:
        counter = access.end.counter
        is_pipelined = isinstance(counter, Queue) and counter.engine in _PIPELINED
        for earlier in part.conflicts(self.partition.clock, is_write=access.is_write):
            # Masked copies may fill one view between them.
            are_alike = is_pipelined or earlier.is_write == access.is_write
            if not (earlier.end.counter is counter and are_alike):
                self.note(reports.hazard(earlier, access, part))
