"""The rules of synchronisation, and what is said when one is broken."""

from __future__ import annotations

from typing import NamedTuple

from tritonir.interpreter.synchronisation.barriers import Barrier
from tritonir.interpreter.synchronisation.clocks import Engine, Queue
from tritonir.interpreter.synchronisation.hazards import Access, Part
from tritonir.interpreter.synchronisation.partitions import Deadlock
from tritonir.ir import Operation

DEADLOCK, READ_BEFORE_WAIT, OVERWRITTEN = "deadlock", "read-before-wait", "overwritten-in-use"
RULES = {
    DEADLOCK: """Error. A wait on an mbarrier never returns. Or, on some schedule, a wait can miss
        its phase or a signal can count in the wrong one. Or a barrier is not initialised.""",
    READ_BEFORE_WAIT: """Error. Shared memory, tensor memory or the result of an asynchronous dot is
        read, and no wait shows that what writes it is over.""",
    OVERWRITTEN: """Error. Shared or tensor memory is written, and no wait shows that its earlier
        readers and writers are over. It is a warning if a program ends while a TMA store may
        still read.""",
}


class Fault(NamedTuple):
    op: Operation
    rule: str
    message: str
    fix: str | None = None
    notes: tuple[str, ...] = ()
    severity: str = "error"


def deadlock(stop: Deadlock) -> Fault:
    waits = [wait for _, wait in stop.waits if wait]
    notes = tuple(
        f"{name} waits at {_place(wait.op)} for {wait.describe()}" if wait else f"{name} has ended"
        for name, wait in stop.waits
    )
    message = f"this waits for ever for {waits[0].describe()}"
    return Fault(waits[0].op, DEADLOCK, message, notes=notes if len(notes) > 1 else ())


def overtaken(wait: Operation, barrier: Barrier) -> Fault:
    message = f"{barrier.name} can be a phase further on before this wait sees it, which then hangs"
    fix = "check the wait's phase, and have whoever signals this barrier wait for its waiter first"
    return Fault(wait, DEADLOCK, message, fix)


def too_early(op: Operation, barrier: Barrier) -> Fault:
    message = f"this can reach {barrier.name} before its last phase ends, and be counted in that"
    fix = "first wait for that phase, or for a barrier that is signalled after it"
    return Fault(op, DEADLOCK, message, fix)


def not_initialised(op: Operation, part: Part) -> Fault:
    message = f"the barrier {part.name} is used while it is not initialised"
    return Fault(op, DEADLOCK, message, "use it between mbarrier.init and mbarrier.invalidate")


def hazard(earlier: Access, later: Access, part: Part) -> Fault:
    if earlier.finds_nothing and earlier.partition != later.partition:
        earlier, later = later, earlier  # The reader only happened to run first.
    other = f"'{earlier.op.name}' at {_place(earlier.op)}"
    if earlier.partition != later.partition:
        other += f", in {earlier.partition},"
    doing = "writing" if earlier.is_write else "reading"
    done = "overwritten" if later.is_write else "read"
    message = f"{part.name} is {done} while {other} may still be {doing} it"
    rule = OVERWRITTEN if later.is_write else READ_BEFORE_WAIT
    return Fault(later.op, rule, message, _fix(earlier, later))


def outlives_program(store: Access, part: Part) -> Fault:
    message = f"the program can end while this store still reads {part.name}"
    fix = f"end with {Engine.TMA_STORE.value.replace('...', '0')}"
    return Fault(store.op, OVERWRITTEN, message, fix, severity="warning")


def _fix(earlier: Access, later: Access) -> str:
    counter = earlier.end.counter
    if isinstance(counter, Barrier):
        return f"first wait for the copy, with mbarrier.wait on {counter.name} in the right phase"
    if isinstance(counter, Queue) and earlier.partition == later.partition:
        return f"first wait for it with {counter.engine.value}"
    own = f"{counter.engine.value}, then " if isinstance(counter, Queue) else ""
    return f"after it {own}mbarrier.arrive on a barrier, and mbarrier.wait on that one here"


def _place(op: Operation) -> str:
    position = op.loc and op.loc.position
    return f"{position.file}:{position.line}" if position else f"line {op.diagnostic('').line}"
