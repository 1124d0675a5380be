"""Runs a kernel while recording every access, and says how a rewritten kernel differs."""

from array import array
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tritonir.analysis.integers.axis_rules import step_of
from tritonir.analysis.integers.ranges import Ranges
from tritonir.analysis.integers.runs import Runs
from tritonir.diagnostics import TritonIRError
from tritonir.interpreter import Launch, Memory, RunOptions
from tritonir.interpreter.behaviours import Behaviours
from tritonir.interpreter.execution import Interpreter
from tritonir.interpreter.verdicts import judge
from tritonir.ir import IntType, Module, PointerType, StringAttr, Value
from tritonir.launches.arguments import Grid

ILLEGAL = ("out-of-bounds", "assume", "assert", "undefined")
"""The kinds of report after which a compiler owes a launch nothing."""


class TooLong(Exception):
    """A run that computed more values than it was allowed."""


class TracedMemory(Memory):
    """`trace` has each access's distinct addresses, and a store's values: a wrong load then shows
    even if nothing comes of it, and a wrong store even if it is overwritten."""

    def __init__(self, memory: Memory) -> None:
        vars(self).update(vars(memory))
        self.trace: list[tuple[str, bytes, bytes]] = []

    def load(self, addresses, dtype):
        values = super().load(addresses, dtype)
        if addresses.size:
            self.trace.append(("load", _distinct(addresses), b""))
        return values

    def store(self, addresses, values):
        super().store(addresses, values)
        if addresses.size:
            self.trace.append(("store", _distinct(addresses), values.tobytes()))

    def addresses(self) -> np.ndarray:
        return np.frombuffer(b"".join(addresses for _, addresses, _ in self.trace), np.int64)


def _distinct(addresses: np.ndarray) -> bytes:
    if addresses.size <= 64:
        return array("q", sorted(set(addresses.ravel().tolist()))).tobytes()
    ordered = np.sort(addresses, axis=None)
    return ordered[:1].tobytes() + ordered[1:][ordered[1:] != ordered[:-1]].tobytes()


class _TracedLaunch(Launch):
    def allocate(self) -> TracedMemory:
        return TracedMemory(super().allocate())


@dataclass
class Outcome:
    memory: TracedMemory
    reports: dict[str, str]
    """The first message of each kind."""
    values_computed: int
    wrong_ranges: list[str]
    behaviours: Behaviours

    @cached_property
    def vacuous(self) -> str | None:
        """Why memory would show no fault of a rewrite, if so. The trace still may."""
        return judge(self.memory, self.memory, None).vacuous

    @property
    def is_legal(self) -> bool:
        return self.reports.keys().isdisjoint(ILLEGAL)


class _RangeCheck:
    """Compares each integer that a run computes with the range that was predicted for it."""

    def __init__(self, module: Module) -> None:
        self._ranges = {function.op: Ranges(function) for function in module.functions}
        self._runs = {op: Runs(ranges) for op, ranges in self._ranges.items()}
        self._predicted: dict[Value, object] = {}

    def contradiction(self, value: Value, data) -> str | None:
        return self._wrong_range(value, data) or broken_run(value, data, self._runs[_home(value)])

    def _wrong_range(self, value: Value, data) -> str | None:
        if value not in self._predicted:
            self._predicted[value] = self._prediction(value)
        predicted = self._predicted[value]
        if predicted is None:
            return None
        if data.size <= 64:
            numbers = data.ravel().tolist() if data.ndim else [int(data)]
        else:
            numbers = [data.min().item(), data.max().item(), data.flat[1].item()]
        low_bits = (1 << predicted.zeros) - 1
        for number in numbers:
            signed = -int(number) if predicted.bits == 1 else number
            if not predicted.smin <= signed <= predicted.smax or signed & low_bits:
                claim = f"{predicted} with {predicted.zeros} low zero bits"
                return f"%{value.name} is {signed}, but its predicted range is {claim}"
        return None

    def _prediction(self, value: Value):
        if not isinstance(value.type.scalar, IntType):
            return None
        found = self._ranges[_home(value)][value]
        return None if found == type(found).full(found.bits) else found


def _home(value: Value):
    owner = value.op or value.block.parent
    return next(op for op in (owner, *owner.ancestors()) if op.name == "tt.func")


def broken_run(value: Value, data, runs: Runs) -> str | None:
    """How the data contradicts the contiguity, divisibility or constancy that was proved of it."""
    if not isinstance(value.type.scalar, IntType | PointerType) or not hasattr(data, "ndim"):
        return None
    modulus = np.uint64((1 << value.type.scalar.bits) - 1)
    numbers = np.broadcast_to(data, value.type.shape or (1,)).astype(np.uint64) & modulus
    for index, axis in enumerate(runs[value].axes):
        along = np.moveaxis(numbers, index, -1)
        equal, rising = along.reshape(-1, axis.constancy), along.reshape(-1, axis.contiguity)
        steps = np.arange(axis.contiguity, dtype=np.uint64) * np.uint64(step_of(value.type))
        if (
            (equal != equal[:, :1]).any()
            or (rising != (rising[:, :1] + steps) & modulus).any()
            or (rising[:, 0] % np.uint64(axis.divisibility)).any()
        ):
            return f"%{value.name} is {data.ravel()[:16]}, but axis {index} was proved to be {axis}"
    return None


class Subject:
    """A kernel under observation. With `check_ranges`, against the range analysis too.

    Its callees are made private, since the interpreter looks for the one public function.
    """

    def __init__(self, module: Module, *, check_ranges: bool = False) -> None:
        self.module, self.has_pages = module, False
        self._ranges = _RangeCheck(module) if check_ranges else None
        called = {call.attr("callee") for call in module.walk("tt.call")}
        for function in module.functions:
            if function.name in called:
                function.op.set_attribute("sym_visibility", StringAttr("private"))
        self._interpreter = Interpreter(module, self._observe, check_hints=True)
        self._values_left = 0
        self._wrong_ranges: list[str] = []

    def run(self, launch: Launch, programs: list[Grid], most_values: int) -> Outcome:
        """Raises TooLong once the run has computed `most_values` values."""
        self._values_left, self._wrong_ranges = most_values, []
        traced = _TracedLaunch(launch.grid, launch.arguments)
        result = self._interpreter.run(traced, RunOptions(programs))
        reports = {report.kind: str(report) for report in reversed(result.reports)}
        behaviours = Behaviours(self.module, launch, programs, result)
        computed = most_values - self._values_left
        return Outcome(result.memory, reports, computed, self._wrong_ranges, behaviours)

    def _observe(self, value: Value, data) -> None:
        self._values_left -= 1
        if self._values_left < 0:
            raise TooLong
        if self._ranges and (contradiction := self._ranges.contradiction(value, data)):
            self._wrong_ranges.append(contradiction)


def miscompile(
    before: Outcome, rewritten: Subject, launch: Launch, programs: list[Grid]
) -> str | None:
    """How the rewritten kernel departs from the original's outcome on a legal launch."""
    try:
        after = rewritten.run(launch, programs, 10 * before.values_computed + 10_000)
    except TooLong:
        return "the rewritten kernel does not end"
    except TritonIRError as error:
        return f"the rewritten kernel cannot run: {error}"
    # Moving a part of an offset into the scalar pointer changes what trust=range speaks of.
    if new_kinds := after.reports.keys() - before.reports.keys() - {"trust-range"}:
        return after.reports[min(new_kinds)]
    if after.wrong_ranges:
        return after.wrong_ranges[0]
    behaviours = before.behaviours, after.behaviours
    if difference := judge(before.memory, after.memory, behaviours, exact=True).difference:
        return f"memory differs: {difference}"
    return (_stretch_difference if rewritten.has_pages else _trace_difference)(before, after)


def _stretch_difference(before: Outcome, after: Outcome) -> str | None:
    """For loads that were cut up: between two stores, no address is read that was not before."""

    def stretches(outcome: Outcome) -> list[tuple[set[int], tuple[str, bytes, bytes]]]:
        found, read = [], set()
        for access in [*outcome.memory.trace, ("return", b"", b"")]:
            if access[0] == "load":
                read |= set(np.frombuffer(access[1], np.int64).tolist())
            else:
                found, read = [*found, (read, access)], set()
        return found

    for (old, store), (new, its) in zip(stretches(before), stretches(after), strict=False):
        if store != its:
            return f"{_shown(store, before)} became {_shown(its, after)}"
        if new - old:
            return f"it reads {after.memory.describe(min(new - old))}, which the original did not"
    return None


def _trace_difference(before: Outcome, after: Outcome) -> str | None:
    """A load whose result has become dead may be gone. All else must be as it was."""
    end = ("return", b"", b"")
    originals = iter([*before.memory.trace, end])
    for number, new in enumerate([*after.memory.trace, end]):
        expected = old = next(originals)
        while old != new and old[0] == "load":
            old = next(originals)
        if old != new:
            return f"access {number} was {_shown(expected, before)}, and is {_shown(new, after)}"
    return None


def _shown(access: tuple[str, bytes, bytes], outcome: Outcome) -> str:
    kind, addresses, _ = access
    found = np.frombuffer(addresses, np.int64).tolist()
    start = f" from {outcome.memory.describe(found[0])}" if found else ""
    return f"a {kind} of {len(found)} addresses{start}"
