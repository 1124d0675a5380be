"""A stand-in for the interpreter's synchronisation that has no clocks and reports no hazard.

It acts as hardware may: asynchronous work really happens late, and partitions switch at random.
A kernel with a missing wait then hangs or computes something else, which judges the reports.
"""

import random
from collections import defaultdict, deque

from tritonir.interpreter.synchronisation.clocks import Engine
from tritonir.interpreter.synchronisation.partitions import Partition, Wait, interleave


class Mbarrier:
    def __init__(self, count):
        self.count, self.arrivals, self.bytes, self.parity = count, count, 0, 0

    def signal(self, arrivals, size):
        self.arrivals -= arrivals
        self.bytes += size
        if not self.arrivals and not self.bytes:
            self.arrivals, self.parity = self.count, self.parity ^ 1


class LateHardware:
    def __init__(self, warps, seed):
        self.partition, self.faults = Partition("default", warps), {}
        self._random = random.Random(seed)
        self._eagerness = self._random.choice((0, 0, 0.3))
        self._speeds = defaultdict(lambda: self._random.choice((0.001, 1, 1000)))
        self._queues, self._groups = defaultdict(deque), defaultdict(list)
        self._barriers, self._latest = {}, {}

    def specialise(self, bodies, warps):
        default = self.partition
        partitions = [default, *(Partition("worker", count) for count in warps)]
        interleave(dict(zip(partitions, bodies, strict=True)), self._choose)
        self.partition = default

    def _choose(self, ready):
        (self.partition,) = self._random.choices(ready, [self._speeds[each] for each in ready])
        return self.partition

    def _busy(self):
        """No barrier depends on a TMA store, so that happens only once it is waited for."""
        return [key for key, queue in self._queues.items() if queue and Engine.TMA_STORE not in key]

    def _do_some_work(self):
        busy = self._busy()
        (key,) = self._random.choices(busy, [self._speeds[key] for key in busy])
        self._queues[key].popleft()()

    def _pause(self, op):
        while self._busy() and self._random.random() < self._eagerness:
            self._do_some_work()
        if self.partition.turn:
            self.partition.block(Wait(op, lambda: True, str))

    def allocate(self, op, array, *, reuses_memory):
        if reuses_memory and op in self._latest:
            self._latest[op][...] = array
        self._latest[op] = array

    def access(self, op, reads=(), writes=()):
        if "local" in op.name or "tmem" in op.name:
            self._pause(op)

    def start(self, op, engine, effect, reads=(), writes=()):
        self._pause(op)
        self._queues[self.partition, engine].append(lambda: effect())
        if self._busy() and self._random.random() < self._eagerness:
            self._do_some_work()

    def commit(self, engine):
        group = self._queues[self.partition, engine], set(self._queues[self.partition, engine])
        self._groups[self.partition, engine].append(group)
        return group

    def finish(self, engine, pending, tokens=()):
        self._pause(None)
        groups = self._groups[self.partition, engine]
        for queue, members in filter(None, (*groups[: max(len(groups) - pending, 0)], *tokens)):
            while queue and queue[0] in members:
                queue.popleft()()

    def initialise(self, view, count):
        self._barriers[view.ctypes.data] = Mbarrier(count)

    def invalidate(self, view):
        self._barriers.pop(view.ctypes.data, None)

    def _barrier(self, view):
        return self._barriers.get(view.ctypes.data) or Mbarrier(-1)

    def arrive(self, op, view, count, size=0, after=None):
        self._pause(op)
        barrier = self._barrier(view)
        if after:
            self._queues[self.partition, after].append(lambda: barrier.signal(count, size))
        else:
            barrier.signal(count, size)

    def deliver(self, op, view, size, effect, target):
        self._pause(op)
        barrier = self._barrier(view)
        self._queues[effect, None].append(lambda: (effect(), barrier.signal(0, -size)))

    def parity(self, op, view):
        return self._barrier(view).parity

    def wait(self, op, view, parity):
        self._pause(op)
        barrier = self._barrier(view)

        def can_go_on():
            return barrier.parity != parity or self._busy()

        while barrier.parity == parity:
            if self._busy():
                self._do_some_work()
                self._pause(op)
            else:
                self.partition.block(Wait(op, can_go_on, str))

    def end(self):
        """A TMA store that is still to begin finds its shared memory given to another program."""
        while self._busy():
            self._do_some_work()

    def note(self, fault):
        self.faults[fault.op, fault.rule] = fault
