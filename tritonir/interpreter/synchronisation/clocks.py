"""Vector clocks. Each partition, queue of asynchronous work and barrier counts its own steps."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple


class Moment(NamedTuple):
    counter: object
    step: int


class Clock(dict[object, int]):
    """For each counter, the last step that is known to be over."""

    def knows(self, moment: Moment) -> bool:
        return self.get(moment.counter, 0) >= moment.step

    def learn(self, moment: Moment) -> None:
        if not self.knows(moment):
            self[moment.counter] = moment.step

    def merge(self, other: Clock) -> None:
        for counter, step in other.items():
            if self.get(counter, 0) < step:
                self[counter] = step


class Engine(Enum):
    """A kind of asynchronous work. The value is how Gluon waits for it."""

    COPY = "async_copy.commit_group() and async_copy.wait_group(...)"
    TMA_STORE = "tma.store_wait(...)"
    WARP_GROUP_DOT = "warpgroup_mma_wait(...)"
    TENSOR_CORE = "tcgen05_commit(barrier) and mbarrier.wait(barrier, phase)"
    TDM = "tdm.async_wait(...)"


class Queue:
    """What one partition has started on one engine. It ends in the order that it began."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.started = 0
        self.groups: list[int] = []

    def start(self) -> Moment:
        self.started += 1
        return Moment(self, self.started)

    def commit(self) -> Moment:
        self.groups.append(self.started)
        return Moment(self, self.started)

    def all_but(self, groups: int) -> Moment:
        return Moment(self, self.groups[-1 - groups] if 0 <= groups < len(self.groups) else 0)
