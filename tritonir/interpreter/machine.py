"""Executes blocks of ops for one program at a time."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import Protocol

import numpy as np

from tritonir.diagnostics import TritonIRError
from tritonir.interpreter.choices import Choices
from tritonir.interpreter.runs import Report, RunOptions
from tritonir.interpreter.synchronisation.partitions import Deadlock
from tritonir.interpreter.synchronisation.program import Synchroniser
from tritonir.interpreter.synchronisation.reports import deadlock
from tritonir.interpreter.windows import Window
from tritonir.ir import Block, Module, Operation, Region, Value, bit_width
from tritonir.launches.arguments import Argument, Grid, Pointer
from tritonir.launches.dtypes import Data, dtype_of, in_full
from tritonir.launches.launch import Launch
from tritonir.launches.memory import Memory

_ERROR_KINDS = ("out-of-bounds", "assume", "assert")
_MOST_CANCELLED = 4
_EXITS = frozenset(
    {
        "scf.yield",
        "scf.condition",
        "tt.return",
        "ttg.warp_yield",
        "ttg.warp_return",
        "ttg.warp_specialize.partitions",
        "tt.reduce.return",
        "tt.scan.return",
        "tt.map_elementwise.return",
    }
)
_BRANCHES = frozenset({"cf.br", "cf.cond_br", "cf.switch"})


Compute = Callable[..., Data]
"""From the operands' data to the result's, or to a sequence if there are several results."""
Step = Callable[[], None]
Meaning = Callable[[Operation, "Machine"], Compute]
Control = Callable[[Operation, "Machine"], Step]

MEANINGS: dict[str, Meaning] = {}
CONTROLS: dict[str, Control] = {}


class Unsupported(Exception):
    """Raised by a meaning for a form of its op that it lacks, which the message names."""


class Watcher(Protocol):
    """Follows a run without changing it."""

    def after(self, op: Operation) -> Step | None:
        """What to do each time this op has run. Not asked about ops that only move values."""

    def assigned(self, targets: Sequence[Value], sources: Sequence[Value] | None) -> None:
        """Block arguments or results have been set, as copies of `sources` if there are any."""


class Machine:
    """`values` holds the latest data of each SSA value. `only` limits which ops are run.

    Each block is turned into a list of closures when it is first reached, so the module and the
    watchers must not change afterwards.
    """

    def __init__(self, module: Module, only: Container[Operation] | None = None) -> None:
        self.module = module
        self.memory = Memory(())
        self.grid: Grid = (1, 1, 1)
        self.program: Grid = (0, 0, 0)
        self.programs_begun = 0
        self.cancellable: Iterator[Grid] = iter(())
        """Programs that have not started, whose work this one may take over."""
        self.values: dict[Value, Data] = {}
        self.tensor_maps: dict[int, Data] = {}
        self.watchers: list[Watcher] = []
        self.on_access: Callable[[Operation, Data, Data], None] | None = None
        """Told the address of each lane of an access, and which lanes are active."""
        self.reports: dict[tuple[Operation, str], Report] = {}
        self.choices = Choices()
        self.new_synchroniser = partial(Synchroniser, module.attr("ttg.num-warps", 1))
        self.sync = self.new_synchroniser()
        self.longest = 0
        self._blocks = 0
        self._most_blocks: int | None = None
        self._only = only
        self._plans: dict[Block, list[tuple[Operation, Step]]] = {}

    def launch(
        self,
        launch: Launch,
        options: RunOptions,
        choices: Choices | None = None,
        most_blocks: int | None = None,
    ) -> list[Report]:
        """Run the kernel, which `launch` must be bound to, on fresh memory.

        Unusual choices can make a program fail or never end. With `most_blocks`, one that fails or
        goes through more blocks just stops. `longest` is the most that any went through.
        """
        self.choices, self._most_blocks, self.longest = choices or Choices(), most_blocks, 0
        kernel = self.module.kernel
        self.memory, self.grid, self.reports = launch.allocate(), launch.grid, {}
        with np.errstate(all="ignore"):
            numbers = launch.values(self.memory)
            arguments = list(map(_received, kernel.arguments, launch.arguments, numbers))
            waiting = self._counted(options.each_program(launch.grid))
            for self.program in waiting:
                self.cancellable = islice(waiting, _MOST_CANCELLED)
                self.tensor_maps.clear()
                self.assign(kernel.arguments, arguments)
                self._blocks = 0
                try:
                    self._run_program(kernel.body)
                except TritonIRError:
                    if most_blocks is None:
                        raise
                self.longest = max(self.longest, self._blocks)
        return list(self.reports.values())

    def _counted(self, programs: Iterator[Grid]) -> Iterator[Grid]:
        for self.programs_begun, program in enumerate(programs, 1):
            yield program

    def assign(self, targets: Sequence[Value], data: Sequence[Data]) -> None:
        self.values.update(zip(targets, data, strict=True))
        for watcher in self.watchers:
            watcher.assigned(targets, None)

    def copy(self, targets: Sequence[Value], sources: Sequence[Value]) -> None:
        """All at once, since a loop may swap its arguments."""
        values = self.values
        values.update(zip(targets, [values.get(source) for source in sources], strict=True))
        for watcher in self.watchers:
            watcher.assigned(targets, sources)

    def run(self, region: Region) -> Operation:
        """Run a region whose arguments are set, and return the op that leaves it."""
        block = region.entry
        while True:
            self._run_block(block)
            last = block.terminator
            if last.name not in _BRANCHES:
                return last
            taken = self._successor(last)
            block = last.successors[taken]
            self.copy(block.arguments, last.successor_operands(taken))

    def call(self, region: Region, arguments: Sequence[Data]) -> list[Data]:
        self.assign(region.entry.arguments, arguments)
        return [self.values[value] for value in self.run(region).operands]

    def report(
        self,
        op: Operation,
        kind: str,
        where: Data,
        shape: tuple[int, ...],
        describe: Callable[[tuple[int, ...]], str],
    ) -> None:
        """Record the first lane in which `where` is true, once for each op and kind."""
        if (op, kind) in self.reports or not where.any():
            return
        lane: tuple[int, ...] = ()
        place = f"in program {self.program}"
        if shape:
            lanes = in_full(where, shape)
            lane = tuple(map(int, np.unravel_index(lanes.argmax(), shape)))
            place += f", lane {list(lane)}; {lanes.sum()} of its {lanes.size} lanes do this"
        severity = "error" if kind in _ERROR_KINDS else "warning"
        diagnostic = op.diagnostic(describe(lane), place, *_origin(op), severity=severity)
        self.reports[op, kind] = Report(kind, diagnostic, self.program, lane)

    def _run_program(self, body: Region) -> None:
        sync = self.sync = self.new_synchroniser()
        try:
            self.run(body)
            sync.end()
        except Deadlock as stop:
            sync.note(deadlock(stop))
        for (op, rule), fault in sync.faults.items():
            fix = [f"fix: {fault.fix}"] if fault.fix else []
            notes = (*fault.notes, f"in program {self.program}", *_origin(op), *fix)
            diagnostic = op.diagnostic(fault.message, *notes, severity=fault.severity)
            self.reports.setdefault((op, rule), Report(rule, diagnostic, self.program))

    def _successor(self, branch: Operation) -> int:
        if branch.name == "cf.br":
            return 0
        flag = self.values[branch.operands[0]]
        if branch.name == "cf.cond_br":
            return 0 if flag else 1
        modulus = 1 << (bit_width(branch.operands[0].type) or 64)
        cases = enumerate(branch.attr("case_values", ()), start=1)
        return next((index for index, case in cases if (case - int(flag)) % modulus == 0), 0)

    def _run_block(self, block: Block) -> None:
        self._blocks += 1
        if self._most_blocks is not None and self._blocks > self._most_blocks:
            raise TritonIRError("the program runs for too long")
        plan = self._plans.get(block)
        if plan is None:
            plan = self._plans[block] = [(op, step) for op in block for step in self._steps(op)]
        for op, step in plan:
            try:
                step()
            except Unsupported as lack:
                raise op.error(f"the interpreter lacks {lack}", *self._other_lacks(op)) from None
            except (ValueError, TypeError, LookupError, AttributeError) as error:
                raise op.error(f"cannot run '{op.name}' on these operands: {error}") from error

    def _steps(self, op: Operation) -> list[Step]:
        if op.name in _EXITS or op.name in _BRANCHES:
            return []
        if self._only is not None and op not in self._only:
            return []
        try:
            if op.name in CONTROLS:
                return [CONTROLS[op.name](op, self)]
            if op.name not in MEANINGS:
                raise Unsupported(f"the op '{op.name}'")
            step = _as_step(op, MEANINGS[op.name](op, self), self.values)
        except Unsupported as lack:
            return [_raising(lack)]
        except (ValueError, TypeError, LookupError) as error:
            return [_raising(Unsupported(f"this form of '{op.name}' ({error})"))]
        return [step, *filter(None, [watcher.after(op) for watcher in self.watchers])]

    def _other_lacks(self, op: Operation) -> list[str]:
        known = {*MEANINGS, *CONTROLS, *_EXITS, *_BRANCHES, "tt.func", op.name}
        names = {inner.name for function in self.module.functions for inner in function.walk()}
        return [f"it also lacks {', '.join(sorted(names - known))}"] if names - known else []


def _origin(op: Operation) -> list[str]:
    position = op.loc and op.loc.position
    return [f"from {position}"] if position else []


def _received(parameter: Value, argument: Argument, number: int | float) -> Data:
    if isinstance(argument, Pointer) and argument.descriptor:
        return Window.from_host(number, argument.descriptor)
    return dtype_of(parameter.type).type(number)


def _raising(lack: Unsupported) -> Step:
    """An op that cannot run is an error only in a launch that reaches it."""

    def step() -> None:
        raise lack

    return step


def _as_step(op: Operation, compute: Compute, values: dict[Value, Data]) -> Step:
    """The commonest shapes of op have their own closures: this is the inner loop."""
    operands, results = op.operands, op.results
    if len(results) == 1 and len(operands) == 1:
        (result,), (operand,) = results, operands

        def unary() -> None:
            values[result] = compute(values[operand])

        return unary
    if len(results) == 1 and operands:
        (result,), fetch = results, itemgetter(*operands)

        def with_several_operands() -> None:
            values[result] = compute(*fetch(values))

        return with_several_operands

    def general() -> None:
        data = compute(*[values[operand] for operand in operands])
        if len(results) == 1:
            values[results[0]] = data
        elif results:
            values.update(zip(results, data, strict=True))

    return general
