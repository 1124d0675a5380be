"""Gives a loop a second version, for when some premises hold."""

from __future__ import annotations

from tritonir.analysis.addresses.accesses import pointer_access
from tritonir.analysis.flow.traversal import evaluate_after_inputs
from tritonir.analysis.integers.ranges import integer_bits
from tritonir.dialects import is_pure
from tritonir.ir import Block, FloatType, Operation, PointerType, Region, TensorType, Value, i1
from tritonir.rewrite import Builder, clone
from tritonir.rewrite.dead_code import erase_unneeded
from tritonir.transforms.addressing.buffer_ops.premises import Premises, all_of


class SecondVersion:
    """A copy of the `originals`, in the first branch of an `scf.if` that stands before them.

    The function can be analysed as it is, and is valid again after `keep` or `drop`.
    """

    def __init__(self, originals: list[Operation], premises: Premises) -> None:
        self.originals = originals
        self._made: list[Value] = []
        self._results = _escaping(originals)
        tests, copies = [], {}
        for value, premise in premises.items():
            block = value.block
            assert block is not None
            if found := premise(Builder.after(value.op) if value.op else Builder.at_start(block)):
                tests.append(found.test)
                copies[value] = found.substitute
                self._made += found
        build, fast = Builder.before(originals[0]), Block()
        tests = tests or [build.constant(False, i1)]  # Then the copy gains nothing, and is dropped.
        self.branch = build.op(
            "scf.if",
            {"condition": all_of(build, tests)},
            [value.type for value in self._results],
            regions=(Region([fast]), Region([Block()])),
        )
        self._copy_into(fast, copies)
        Builder.at_end(fast).op("scf.yield", {"results": [copies[v] for v in self._results]})
        slow = self.branch.regions[1].entry
        Builder.at_end(slow).op("scf.yield", {"results": self._results})

    @property
    def copies(self) -> list[Operation]:
        return [op for top in self.branch.regions[0].entry for op in top.walk()]

    def _copy_into(self, block: Block, copies: dict[Value, Value]) -> None:
        """What was computed earlier from a replaced value is computed again from its substitute."""
        inside = {op for top in self.originals for op in top.walk()}

        def inputs(value: Value) -> tuple[Value, ...]:
            op = value.op
            is_simple = op and len(op.results) == 1 and not op.regions and is_pure(op)
            return op.operands if op and is_simple else ()

        def again(value: Value) -> Value:
            if value.op is None or all(copies[each] is each for each in inputs(value)):
                return value
            self._made.append(block.insert(clone(value.op, dict(copies))).result)
            return self._made[-1]

        for op in (op for top in self.originals for op in top.walk()):
            for value in op.operands:
                if (value.op or (value.block and value.block.parent)) not in inside:
                    evaluate_after_inputs(value, copies, inputs, again)
        for op in self.originals:
            block.insert(clone(op, copies))

    def keep(self) -> None:
        slow = self.branch.regions[1].entry
        leave = slow.terminator
        for op in self.originals:
            slow.insert(op, leave)
        inside = set(self.branch.walk())
        for old, new in zip(self._results, self.branch.results, strict=True):
            for user in old.users:
                if user not in inside:
                    user.replace_operand(old, new)
        erase_unneeded(self._made)

    def drop(self) -> None:
        unneeded = [*self.branch.operands, *self._made]
        self.branch.erase()
        erase_unneeded([value for value in unneeded if value.op and value.op.block])


def stretch_around(loop: Operation, premises: Premises) -> list[Operation] | None:
    """The loop, the accesses between the premises and it, and what must stay in its branch.

    A pipelined loop's prologue comes before it, and its shared memory is read after it.
    """
    defining = {value.op for value in premises}
    first, op = loop, loop.previous
    while op and op not in defining:
        first = op if pointer_access(op) else first
        op = op.previous
    ops = [first]
    while loop not in ops or not all(map(_is_plain_data, _escaping(ops))):
        op = ops[-1].next
        if op is None or op.next is None:
            return None
        ops.append(op)
    return ops


def _escaping(ops: list[Operation]) -> list[Value]:
    inside = {op for top in ops for op in top.walk()}
    return [value for op in ops for value in op.results if not inside.issuperset(value.users)]


def _is_plain_data(value: Value) -> bool:
    is_number = integer_bits(value) > 0 or isinstance(value.type.scalar, FloatType | PointerType)
    return is_number and (isinstance(value.type, TensorType) or not value.type.shape)
