"""Runs a kernel's copies, dots, waits and arrives on the interpreter, without their data.

So it is quick, and an op that the interpreter lacks matters only if it steers one of those.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from math import prod
from weakref import WeakKeyDictionary

import numpy as np

import tritonir.interpreter.ops  # noqa: F401
from tritonir.checks.subject import NO_LAUNCH, Outcome, Subject
from tritonir.checks.wording import listed
from tritonir.diagnostics import TritonIRError
from tritonir.dialects import access_of, is_terminator
from tritonir.interpreter.machine import Machine, Step
from tritonir.interpreter.ops.synchronising import DotResults
from tritonir.interpreter.runs import RunOptions, sample_programs
from tritonir.interpreter.synchronisation.reports import Fault
from tritonir.ir import MemDescType, Module, Operation, Region, Value
from tritonir.launches.arguments import Grid, Pointer
from tritonir.launches.dtypes import Data, dtype_of
from tritonir.launches.launch import Launch
from tritonir.validation.slices import Part

_ASYNCHRONOUS = ("async", "_barrier", "to_local", "tc_gen5", "warp_group_dot", "warp_specialize")
_MOST_BLOCKS_OF_A_PROGRAM = 100_000
# After the first and the last program, more are run until this many blocks have been.
_ENOUGH_BLOCKS = 500
_MOST_PROGRAMS = 256
_DONE: WeakKeyDictionary[Subject, list[Outcome]] = WeakKeyDictionary()


def outcomes(rule: str, subject: Subject) -> Iterator[Outcome]:
    """The kernel as a whole is what is decided."""
    if subject not in _DONE:
        _DONE[subject] = list(_rehearsed(subject))
    own = [each for each in _DONE[subject] if each.finding and each.finding.rule == rule]
    return iter(own or (each for each in _DONE[subject] if not each.finding))


def _rehearsed(subject: Subject) -> Iterator[Outcome]:
    module, kernel, launch = subject.module, subject.kernel, subject.launch
    if not any(_is_asynchronous(op) and _uses_shared(op) for op in module.walk()):
        return
    if launch is None:
        yield Outcome(kernel.op, doubt=NO_LAUNCH)
        return
    cast = _Cast(subject)
    rehearsal = _Rehearsal(module, cast)
    doubt = rehearsal.play(launch)
    if unknown := cast.made_up_buffers(launch):
        doubt = f"the launch does not give the contents of {listed(unknown)}"
    for fault, program in rehearsal.faults.values():
        notes = [*fault.notes, f"in program {program}"]
        notes += [f"{doubt}, so they were made up"] if unknown else []
        severity = "warning" if unknown else fault.severity
        details = {"fix": fault.fix, "witness": {"program": list(program)}}
        found = subject.finding(fault.rule, fault.op, severity, fault.message, *notes, **details)
        yield Outcome(fault.op, found)
    yield Outcome(kernel.op, doubt=doubt)


def _is_asynchronous(op: Operation) -> bool:
    return any(word in op.name for word in _ASYNCHRONOUS)


def _uses_shared(op: Operation) -> bool:
    return any(isinstance(value.type, MemDescType) for value in (*op.operands, *op.results))


def _acts(op: Operation) -> bool:
    """A loop or a branch takes part through the ops in it, its `scf.yield` among them."""
    if op.name == "scf.yield":
        return any(map(_is_passed_along, op.operands))
    if op.name.startswith("scf."):
        return False
    return _uses_shared(op) or _is_asynchronous(op) or op.name == "tt.call"


def _is_passed_along(value: Value) -> bool:
    return isinstance(value.type, MemDescType) or "token" in str(value.type)


class _Cast:
    """Which ops take part. `ops` is None if what steers them needs the data after all."""

    def __init__(self, subject: Subject) -> None:
        self._subject, slicer = subject, subject.program.slicer
        actors = [op for op in subject.module.walk() if _acts(op)]
        inputs = [
            (name, value)
            for op in actors
            for name, value in zip(op.operand_names, op.operands, strict=True)
            if not (op.name.startswith("scf.") or value.type.shape or _is_passed_along(value))
        ]
        self._steering = slicer.parts((v for name, v in inputs if _steers(name, v)), actors)
        parts = slicer.parts((value for _, value in inputs), actors)
        needs_data = any(map(self._is_data, parts))
        self.ops: set[Part] | None = None if needs_data else parts | {*actors}

    @property
    def depends_on_program(self) -> bool:
        ops = (part for part in self._steering if isinstance(part, Operation))
        return self.ops is None or any(op.name == "tt.get_program_id" for op in ops)

    def made_up_buffers(self, launch: Launch) -> list[str]:
        ops = (part for part in self._steering if isinstance(part, Operation))
        loads = [access for op in ops if (access := access_of(op)) and not access.is_copy]
        origins = self._subject.inputs.origins
        given = (launch.arguments[n] for load in loads for n in origins.arguments(load.address))
        return sorted(
            {a.buffer.name for a in given if isinstance(a, Pointer) and not a.buffer.is_given}
        )

    def _is_data(self, part: Part) -> bool:
        """Whether it is a value that comes from memory that the kernel fills, or from a call."""
        op = part.op if isinstance(part, Value) else None
        if op is None or op.regions or op.name.endswith("_barrier"):
            return False
        return self._subject.program.slicer.needs_everything(op)


def _steers(name: str, value: Value) -> bool:
    """Where a copy starts has no say in what waits for what. A TDM descriptor holds a predicate."""
    if name == "desc":
        return any("tdm" in op.name for op in value.users)
    return name not in ("coord", "y_offset", "ptr", "useD", "useC")


class _Rehearsal(Machine):
    def __init__(self, module: Module, cast: _Cast) -> None:
        super().__init__(module)
        self.faults: dict[tuple[Operation, str], tuple[Fault, Grid]] = {}
        self._cast, self._total = cast, 0
        self._doubt: str | None = None
        self.watchers += DotResults.needed_in(self)
        self.new_synchroniser = partial(self.new_synchroniser, moves_data=cast.ops is None)

    def play(self, launch: Launch) -> str | None:
        """Gives what keeps a run with no fault from deciding the launch."""
        wanted = prod(launch.grid) if self._cast.depends_on_program else 1
        programs = sample_programs(launch.grid, min(wanted, _MOST_PROGRAMS))
        programs[1:] = programs[:0:-1]
        with suppress(_Enough):
            self.launch(launch, RunOptions(programs), most_blocks=_MOST_BLOCKS_OF_A_PROGRAM)
        if self.programs_begun < wanted and not self._doubt:
            return f"{self.programs_begun:,} of {wanted:,} programs were run"
        return self._doubt

    def _run_program(self, body: Region) -> None:
        try:
            super()._run_program(body)
        except TritonIRError as error:
            self._doubt = error.diagnostic.message
        for key, fault in self.sync.faults.items():
            self.faults.setdefault(key, (fault, self.program))
        self._total += self._blocks
        if self._doubt or (self.programs_begun > 1 and self._total > _ENOUGH_BLOCKS):
            raise _Enough

    def _steps(self, op: Operation) -> list[Step]:
        ops = self._cast.ops
        if is_terminator(op) or (op.name != "tt.print" and (ops is None or op in ops)):
            return super()._steps(op)
        self.values.update((result, _nothing(result)) for result in op.results)
        return [] if op.regions else list(filter(None, (each.after(op) for each in self.watchers)))


class _Enough(Exception):
    pass


def _nothing(value: Value) -> Data:
    with suppress(KeyError):
        return np.zeros((), dtype_of(value.type))
    return None
