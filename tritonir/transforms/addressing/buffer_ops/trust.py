"""What `tt.pointer_range = 32` covers: pointers made from a marked argument, and their offsets."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from tritonir.analysis.addresses.terms import Lanes, Term, Uniform
from tritonir.analysis.flow.loops import compares_signed, loop_bounds, loop_of_counter
from tritonir.analysis.integers.facts import Axes, source_axes
from tritonir.analysis.integers.ranges import Ranges, RangesGiven, integer_bits
from tritonir.analysis.launch.bounds import NO_CLAUSES, Clauses
from tritonir.analysis.launch.launch_bounds import LaunchBounds
from tritonir.dialects import moves_elements
from tritonir.ir import Operation, PointerType, Value
from tritonir.rewrite import constant_value
from tritonir.semantics.integers import integer_op
from tritonir.semantics.ranges import Range

Node = TypeVar("Node")
_Part = tuple[Term | Value | None, Axes]

# Larger steps could carry a 64-bit pointer round to below the argument.
LARGEST_FORWARD_STEP = 2**40


class _Everywhere(Generic[Node]):
    """Whether a property holds all through a graph with cycles, and under which clauses.

    `expand` gives the nodes that it rests on, or the clauses of a leaf, or None where it fails.
    """

    def __init__(self, expand: Callable[[Node], Iterable[Node] | Clauses | None]) -> None:
        self._expand = expand
        self._known: dict[Node, Clauses | None] = {}

    def __call__(self, root: Node, budget: int | None = None) -> Clauses | None:
        needs, seen, pending = NO_CLAUSES, {root}, [root]
        while pending:
            node = pending.pop()
            found = self._known[node] if node in self._known else self._expand(node)
            if found is None or (budget and len(seen) > budget):
                self._known[root] = None
                return None
            if isinstance(found, frozenset):
                needs |= found
            else:
                pending += [item for item in found if item not in seen]
                seen.update(found)
        self._known.update(dict.fromkeys([root] if needs else seen, needs))
        return needs


class MarkedPointers:
    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self._marked = _Everywhere[Term | Value | None](lambda node: self._sources(node, False))
        self._forward = _Everywhere[Term | Value | None](lambda node: self._sources(node, True))
        self._undivided = _Everywhere(_undivided_parts)
        self._scaled = _Everywhere(self._summands)
        self._rising = _Everywhere(self._rising_parts)
        self._local = _Everywhere(self._parts_unless_address)

    def counts_elements(self, lanes: Lanes | None) -> bool:
        """False after a cast to a wider pointer, where offsets that wrapped cannot be divided."""
        return self._undivided(lanes) is not None

    def covers(self, base: Uniform) -> bool:
        """Whether the base is made from marked arguments alone."""
        return self._marked(base) is not None

    def is_at_or_above_argument(self, base: Uniform) -> bool:
        return self._forward(base) is not None

    def never_steps_back(self, pointers: Value) -> bool:
        """Whether no subtraction or negative constant goes into an address. It is no proof."""
        return self._rising(pointers) is not None

    def only_steps_on(self, pointers: Value) -> bool:
        """The same, and no argument is added as it is, which may be any step. A stride is not."""
        return self.never_steps_back(pointers) and self._scaled(pointers) is not None

    def stays_in_storage(self, pointers: Value) -> bool:
        """False if an address goes into it as a number, as in a step to another tensor."""
        return self._local(pointers) is not None

    def _parts_unless_address(self, value: Value) -> list[Value] | None:
        if channel := self._ranges.flow.channel(value):
            return channel.incoming
        op = value.op
        if op is None or op.name == "tt.load":
            return []
        return None if op.name == "tt.ptr_to_int" else list(op.operands)

    def _summands(self, value: Value) -> list[Value] | None:
        if channel := self._ranges.flow.channel(value):
            return channel.incoming[:1]
        op = value.op
        if op is None:
            is_argument = value.owner is self._ranges.function.body.entry
            return None if is_argument and integer_bits(value) else []
        is_sum = op.name in ("tt.addptr", "arith.addi", "arith.extsi") or moves_elements(op)
        return list(op.operands) if is_sum else []

    def _rising_parts(self, value: Value) -> list[Value] | None:
        if channel := self._ranges.flow.channel(value):
            return channel.incoming
        op = value.op
        if op is None or op.name in ("arith.cmpi", "tt.load"):
            return []
        if op.name == "arith.subi" or (constant_value(value) or 0) < 0:
            return None
        return list(op.operands)

    def _sources(
        self, node: Term | Value | None, only_forward: bool
    ) -> list[Term | Value | None] | Clauses | None:
        if isinstance(node, Uniform):
            if node.merge or node.value:
                return list(node.merge.incoming) if node.merge else [node.value]
            name, operands = node.name, list[Term | Value | None](node.operands)
            step, site = node.operands[-1].range, node.site
        elif isinstance(node, Value):
            if node.owner is self._ranges.function.body.entry:
                return NO_CLAUSES if self._ranges.mark(node, "tt.pointer_range") == 32 else None
            if channel := self._ranges.flow.channel(node):
                return list(channel.incoming)
            if node.op is None or not node.op.operands:
                return None
            name, operands = node.op.name, list(node.op.operands)
            step, site = self._ranges[node.op.operands[-1]], node.op
        else:
            return None
        if name == "tt.addptr":
            assert site is not None
            return operands[:1] if not only_forward or self._is_forward(step, site) else None
        if name == "arith.select":
            return operands[1:]
        return operands if name == "tt.bitcast" and not only_forward else None

    def _is_forward(self, step: Range, site: Operation) -> bool:
        """A step adds up over the trips of each loop round it that carries a pointer."""
        total = step.smax
        for outer in filter(_carries_pointer, site.ancestors()):
            trips = self._ranges.most_trips(outer) if outer.name == "scf.for" else None
            if trips is None:
                return False
            total *= trips
        return step.smin >= 0 and total <= LARGEST_FORWARD_STEP


def _carries_pointer(op: Operation) -> bool:
    blocks = [block for region in op.regions for block in region.blocks]
    receiving = blocks[1:] if op.name == "tt.func" else blocks
    return any(isinstance(v.type, PointerType) for block in receiving for v in block.arguments)


class NaturalOffsets:
    """Offsets that could be negative only by overflow. With `bounds`, a guard may say so."""

    def __init__(self, ranges: RangesGiven, bounds: LaunchBounds | None) -> None:
        self._given = ranges
        self._bounds = bounds
        self._check = _Everywhere[_Part](self._parts)

    def needs(
        self, lanes: Lanes | None, axes: Axes = None, budget: int | None = None
    ) -> Clauses | None:
        return self._check((lanes, axes), budget)

    def _parts(self, part: _Part) -> list[_Part] | Clauses | None:
        node, axes = part
        if node is None:
            return NO_CLAUSES
        if isinstance(node, Value):
            return self._operands(node, axes)
        assert isinstance(node, Lanes)
        if node.merge:
            return self._from_elsewhere(node.merge.incoming)
        if node.kind == "value":
            return [(node.value, axes)]
        if node.kind in ("view", "add", "select", "hinted", "zero"):
            return [(operand, node.operand_axes(axes)) for operand in node.operands]
        return None

    def _from_elsewhere(
        self, sources: Iterable[Term | Value | None]
    ) -> list[_Part] | Clauses | None:
        """Facts here are about this trip's values, and not about those that were passed on."""
        if not self._given.facts.relations:
            return [(source, None) for source in sources]
        ranges = self._given.ranges
        plain = NaturalOffsets(ranges.everywhere, self._bounds and self._bounds.everywhere)
        each = [plain._check((source, None)) for source in sources]
        return None if None in each else NO_CLAUSES.union(*filter(None, each))

    def _operands(self, value: Value, axes: Axes) -> list[_Part] | Clauses | None:
        if self._given.of(value, axes).smin >= 0:
            return NO_CLAUSES
        op, loop = value.op, loop_of_counter(value)
        if loop and compares_signed(loop):
            start, _, step = loop_bounds(loop)
            if self._given.of(step).smin >= 0:
                return [(start, None)]
        elif channel := self._given.ranges.flow.channel(value):
            return self._from_elsewhere(channel.incoming)
        elif op and moves_elements(op):
            return [(op.operands[0], source_axes(op, axes))]
        elif op and (row := integer_op(op.name)) and row.keeps_sign:
            return [(operand, axes) for operand in op.operands[: row.keeps_sign]]
        elif op and op.name == "arith.select":
            return [(operand, axes) for operand in op.operands[1:]]
        return self._bounds.of(value, axes).keeping_sign() if self._bounds else None


def _undivided_parts(node: Term | None) -> list[Term | None] | None:
    if not isinstance(node, Lanes):
        return []
    return (
        None if node.kind == "shift" else [*(node.merge.incoming if node.merge else node.operands)]
    )
