"""The kernel that is being specialised, and what has been asked of its launches so far."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from tritonir.analysis.integers.ranges import Ranges, integer_bits
from tritonir.analysis.integers.runs import Runs
from tritonir.analysis.launch.sample_bounds import SampleBounds
from tritonir.dialects import is_pure
from tritonir.ir import Block, Function, Operation, Value
from tritonir.launches.conditions import unproved
from tritonir.launches.polynomials import Interval, Polynomial, Symbol, any_launch
from tritonir.launches.samples import Sample
from tritonir.rewrite import apply_rules, constant_value, fold
from tritonir.semantics.ranges import signed_limits
from tritonir.transforms.cleanup.cse import merge_equal_ops
from tritonir.transforms.cleanup.dce import erase_dead_code
from tritonir.transforms.guards.binding import Guard

Tell = Callable[[Operation, str, str, str], None]
"""Takes an op, a remark's status, its reason and its message."""


class Plan(NamedTuple):
    """The last of `samples` is the launch to specialise for. The others came before it.

    The arguments at the positions in `constants` are folded in. Where `sizes_vary`, no mask is
    dropped for a tile that happens to end with its tensor. With `is_general`, only the alignment
    that all samples share is asked for.
    """

    samples: Sequence[Sample]
    constants: Collection[int] = ()
    sizes_vary: bool = False
    is_general: bool = False


class Knowledge:
    """The analyses of the kernel as it is now."""

    def __init__(self, function: Function, sample: Sample) -> None:
        self.ranges = Ranges(function, is_kernel=True)
        self.bounds = SampleBounds(self.ranges, sample)

    @cached_property
    def runs(self) -> Runs:
        return Runs(self.ranges)


class Subject:
    def __init__(self, function: Function, plan: Plan, guard: str, tell: Tell) -> None:
        self.function, self.plan, self.guard, self.tell = function, plan, guard, tell
        self.sample = plan.samples[-1]
        self._binding = Guard(function, guard)
        self._asked: set[Polynomial] = set()

    def analyse(self) -> Knowledge:
        return Knowledge(self.function, self.sample)

    def ask(self, clauses: Iterable[Polynomial] | None) -> bool:
        """Add clauses to the condition, unless the sample breaks one or nobody would check it."""
        if clauses is None:
            return False
        new = {c for c in set(clauses) - self._asked if c.interval(self._limits)[0] < 0}
        if new and (self.guard == "none" or min(map(self.sample.evaluate, new)) < 0):
            return False
        self._asked |= new
        return True

    def tidy(self) -> None:
        apply_rules(self.function, fold, _take_known_branch)
        merge_equal_ops(self.function.body)
        erase_dead_code(self.function)

    def finish(self) -> None:
        self._binding.clauses += unproved(self._asked, self._limits)
        self._binding.bind()

    def _limits(self, symbol: Symbol) -> Interval:
        if symbol.kind != "argument":
            return any_launch(symbol)
        return signed_limits(integer_bits(self.function.arguments[symbol.number]))


def launch_constants(function: Function) -> set[Value]:
    """The scalars that are the same in all programs of a launch, being made of its arguments."""
    found = set(function.arguments)
    for op in function.walk():
        is_scalar = len(op.results) == 1 and not op.result.type.shape and not op.regions
        if is_scalar and op.name != "tt.get_program_id" and found.issuperset(op.operands):
            found.update(op.results if is_pure(op) else ())
    return found


def _take_known_branch(op: Operation, build: object) -> Operation | None:
    test = constant_value(op.operands[0]) if op.name == "scf.if" else None
    if test is None or op.block is None:
        return None
    taken = op.regions[0 if test else 1].blocks
    body = taken[0] if taken else Block()
    for inner in body.ops[:-1]:
        op.block.insert(inner, op)
    for result in op.results:
        result.replace_uses_with(body.terminator.operands[result.index])
    op.erase()
    return None
