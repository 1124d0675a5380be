"""Runs the partitions of a warp-specialised op in turns, each until it has to wait."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tritonir.interpreter.synchronisation.clocks import Clock, Engine, Moment, Queue
from tritonir.ir import Function, Operation


class Wait(NamedTuple):
    op: Operation
    is_over: Callable[[], bool]
    describe: Callable[[], str]


class Deadlock(Exception):
    """No partition can go on."""

    def __init__(self, partitions: Sequence[Partition]) -> None:
        super().__init__()
        self.waits = [(partition.name, partition.wait) for partition in partitions]


class _Cancelled(BaseException):
    """Unwinds a partition that waits, once another has failed."""


class Partition:
    """Warps that run one stream of ops. Triton keeps them in step with barriers of its own."""

    def __init__(self, name: str, warps: int) -> None:
        self.name = name
        self.warps = warps
        self.clock = Clock({self: 1})
        self.calls: list[Function] = []
        self.wait: Wait | None = None
        self.turn: _Turn | None = None
        self._queues: dict[Engine, Queue] = {}

    @property
    def now(self) -> Moment:
        return Moment(self, self.clock[self])

    def queue(self, engine: Engine) -> Queue:
        if engine not in self._queues:
            self._queues[engine] = Queue(engine)
        return self._queues[engine]

    def tell(self, other: Clock) -> None:
        """The other comes after all that this has done so far, but not after what it does next."""
        other.merge(self.clock)
        self.clock[self] += 1

    def block(self, wait: Wait) -> None:
        self.wait = wait
        if self.turn is None:
            raise Deadlock([self])
        self.turn.give_way()
        self.wait = None


class _Turn:
    """A coroutine. It has a thread for its stack, but only one thread ever runs at a time."""

    def __init__(self, body: Callable[[], object]) -> None:
        self.is_over = False
        self._is_cancelled = False
        self._failure: BaseException | None = None
        self._go, self._back = threading.Semaphore(0), threading.Semaphore(0)
        threading.Thread(target=self._run, args=(body,), daemon=True).start()

    def take(self) -> None:
        self._go.release()
        self._back.acquire()
        if self._failure:
            raise self._failure

    def give_way(self) -> None:
        self._back.release()
        self._await_turn()

    def cancel(self) -> None:
        self._is_cancelled = True
        self._go.release()

    def _await_turn(self) -> None:
        self._go.acquire()
        if self._is_cancelled:
            raise _Cancelled

    def _run(self, body: Callable[[], object]) -> None:
        try:
            self._await_turn()
            with np.errstate(all="ignore"):
                body()
        except BaseException as failure:
            self._failure = failure
        self.is_over = True
        self._back.release()


def interleave(
    bodies: dict[Partition, Callable[[], object]],
    choose: Callable[[list[Partition]], Partition],
) -> None:
    """Run them all to their ends. `choose` picks among those that can go on."""
    turns = {partition: _Turn(body) for partition, body in bodies.items()}
    for partition, turn in turns.items():
        partition.turn = turn
    try:
        while running := [partition for partition, turn in turns.items() if not turn.is_over]:
            ready = [each for each in running if each.wait is None or each.wait.is_over()]
            if not ready:
                raise Deadlock(list(bodies))
            turns[choose(ready)].take()
    finally:
        for partition, turn in turns.items():
            turn.cancel()
            partition.turn = None
