"""Puts the iteration that a pipeliner peeled off the end of a loop back into it.

Left outside, it waits for its loads with nothing to overlap them. The code after the loop is
compared with the body op by op, so nothing rests on how it came to be there.
"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from tritonir import dialects
from tritonir.ir import Operation, Region, Value
from tritonir.rewrite import Builder, clone, producer
from tritonir.semantics.integers import DIVISIONS
from tritonir.transforms.lift_to_ttir.values import (
    constant_of,
    is_inside,
    operand_orders,
    ops_between,
    same_computation,
    sources,
    splat_source,
)


class _Choice(NamedTuple):
    condition: Value
    if_true: Value
    if_false: Value


def _as_choice(value: Value) -> _Choice | None:
    op = producer(value, "arith.select", "scf.if")
    if op is None:
        return None
    return _Choice(splat_source(op.operands[0]) or op.operands[0], *sources(value))


def absorb_epilogue(loop: Operation) -> bool:
    """Says whether the loop now runs the epilogue's iteration itself."""
    updates = _guarded_updates(loop)
    if not updates or loop.attr("unsignedCmp") or not dialects.only_reads(loop):
        return False
    runs = next(iter(updates.values())).condition
    matcher = _Matcher(loop, runs)
    yielded = loop.regions[0].entry.terminator.operands
    try:
        is_one_more_iteration = (
            all(choice.condition is runs for choice in updates.values())
            and all(matcher.same(yielded[c.if_false.index], c.if_true) for c in updates.values())
            and matcher.covers_unsafe_ops()
            and _is_known_before(runs, loop)
        )
    except RecursionError:  # A body hundreds of ops deep just keeps its epilogue.
        return False
    if not (is_one_more_iteration and _is_only_needed_for(loop, set(updates))):
        return False
    _run_once_more(loop, runs, matcher.last_index)
    for value, choice in updates.items():
        value.replace_uses_with(choice.if_false)
    return True


def _guarded_updates(loop: Operation) -> dict[Value, _Choice]:
    """The values after the loop of the form `new if condition else a result of the loop`."""
    updates: dict[Value, _Choice] = {}
    op = loop.next
    while op and dialects.is_removable(op):
        for value in op.results:
            choice = _as_choice(value)
            if choice and choice.if_false.op is loop and not choice.condition.type.shape:
                updates[value] = choice
        op = op.next
    return updates


def _is_only_needed_for(loop: Operation, updates: set[Value]) -> bool:
    """Whether every use of the loop's results leads to these values and nowhere else."""
    pending, seen = list(loop.results), set(updates)
    while pending:
        for user in pending.pop().users:
            op = next((o for o in (user, *user.ancestors()) if o.block is loop.block), None)
            if op is None or not dialects.is_removable(op):
                return False
            pending += [value for value in op.results if value not in seen]
            seen.update(op.results)
    return True


def _is_known_before(value: Value, loop: Operation) -> bool:
    op = value.op
    if op is None or (op is not loop and ops_between(loop, op) is None):
        # What the epilogue's own regions define is out of reach.
        return value.block is not None and value.block.parent in set(loop.ancestors())
    is_plain = not op.regions and dialects.is_pure(op)
    return is_plain and all(_is_known_before(operand, loop) for operand in op.operands)


def _computed_before(value: Value, loop: Operation) -> Value:
    op = value.op
    if op is None or ops_between(loop, op) is None:
        return value
    operands = {operand: _computed_before(operand, loop) for operand in op.operands}
    return Builder.before(loop).insert(clone(op, operands)).results[value.index]


def _sum_of(value: Value) -> Counter[Value | None]:
    """How often each term is added. The constant counts as that many times None."""
    op = producer(value, "arith.addi", "arith.subi")
    if op is None:
        number = constant_of(value)
        return Counter({value: 1} if number is None else {None: number})
    total, other = map(_sum_of, op.operands)
    (total.update if op.name == "arith.addi" else total.subtract)(other)
    return total


def _bound_before_peeling(loop: Operation, runs: Value) -> Value | None:
    """`end`, if the loop stops at `end - step` and `runs` says that `lower < end`.

    With its own bound back, the kernel's assumes show LLVM that the loop runs, without which
    ptxas makes each `wgmma` wait for the one before.
    """
    lower, upper, step = loop.operands[:3]
    stride, test, cut = constant_of(step), runs.op, upper.op
    if not (stride and cut and cut.name == "arith.subi" and constant_of(cut.operands[1]) == stride):
        return None
    if not (test and test.attr("predicate") == "sge" and constant_of(test.operands[1]) == 1):
        return None
    span, trips = test.operands[0], test.operands[0].op
    if stride > 1:
        if not (trips and trips.name == "arith.divsi" and constant_of(trips.operands[1]) == stride):
            return None
        span = trips.operands[0]
    expected = _sum_of(cut.operands[0])
    expected.subtract(_sum_of(lower))
    expected[None] += stride - 1
    return cut.operands[0] if _sum_of(span) == expected else None


def _run_once_more(loop: Operation, runs: Value, last_index: Value | None) -> None:
    lower, upper, step = loop.operands[:3]
    bound = _bound_before_peeling(loop, runs)
    if bound is None:
        runs, builder = _computed_before(runs, loop), Builder.before(loop)
        further = builder.binary("arith.addi", builder.binary("arith.maxsi", upper, lower), step)
        bound = builder.select(runs, further, upper)
    loop.set_operand(1, bound)
    if last_index:
        body = loop.regions[0].entry
        index, top = body.arguments[0], Builder.at_start(body)
        users = index.users
        used = top.select(
            top.compare("slt", index, upper), index, _computed_before(last_index, loop)
        )
        for user in users:
            user.replace_operand(index, used)


class _Matcher:
    """Decides whether a value after the loop is what one more iteration would compute.

    It may take `runs` to be true. `last_index` is what stands for the induction variable.
    """

    def __init__(self, loop: Operation, runs: Value) -> None:
        self._loop = loop
        self._body = loop.regions[0].entry
        self._runs = runs
        self._known: dict[tuple[Value, Value], bool] = {}
        self.last_index: Value | None = None

    def same(self, inner: Value, outer: Value) -> bool:
        if (inner, outer) not in self._known:
            self._known[inner, outer] = self._compare(inner, self._unguarded(outer))
        return self._known[inner, outer]

    def covers_unsafe_ops(self) -> bool:
        """The extra iteration may not load or divide unless the epilogue did."""
        matched = {inner.op for (inner, _), is_same in self._known.items() if is_same}
        return all(
            op in matched
            for top in self._body
            if top not in matched
            for op in top.walk()
            if op.name in ("tt.load", "scf.for", "scf.while")
            or (op.name in DIVISIONS and not constant_of(op.operands[1]))
        )

    def _unguarded(self, value: Value) -> Value:
        choice, op = _as_choice(value), value.op
        if choice and choice.condition is self._runs:
            return self._unguarded(choice.if_true)
        if op and op.name == "arith.andi":
            for guard, rest in operand_orders(op):
                if self._is_true(guard):
                    return self._unguarded(rest)
        return value

    def _is_true(self, value: Value) -> bool:
        return self._runs in (value, splat_source(value))

    def _compare(self, inner: Value, outer: Value) -> bool:
        if inner is outer:
            return True
        if inner.owner is self._body:
            if inner.index:
                return outer is self._loop.results[inner.index - 1]
            if self.last_index is None and _is_known_before(outer, self._loop):
                self.last_index = outer
            return outer is self.last_index
        if inner.op is None or outer.op is None or inner.index != outer.index:
            return False
        if not (dialects.is_pure(inner.op) or _both_read_now(inner, outer, self._loop)):
            return False
        return self._same_load(inner.op, outer.op) or self._same_op(inner.op, outer.op)

    def _same_load(self, inner: Operation, outer: Operation) -> bool:
        """A load with no mask, which the epilogue masks as a whole."""
        return (
            inner.name == outer.name == "tt.load"
            and (len(inner.operands), len(outer.operands)) == (1, 2)
            and self._is_true(outer.operands[1])
            and self.same(inner.operands[0], outer.operands[0])
        )

    def _same_op(self, inner: Operation, outer: Operation) -> bool:
        return (
            same_computation(inner, outer)
            and any(all(map(self.same, inner.operands, order)) for order in operand_orders(outer))
            and all(map(self._same_region, inner.regions, outer.regions))
        )

    def _same_region(self, inner: Region, outer: Region) -> bool:
        if len(inner.blocks) != 1 or len(outer.blocks) != 1:
            return False
        for pair in zip(inner.entry.arguments, outer.entry.arguments, strict=True):
            self._known[pair] = True
        return self._same_op(inner.entry.terminator, outer.entry.terminator)


def _both_read_now(inner: Value, outer: Value, loop: Operation) -> bool:
    """Loads from before the loop may have seen other memory."""
    return (
        is_inside(inner, loop) and outer.op is not None and ops_between(loop, outer.op) is not None
    )
