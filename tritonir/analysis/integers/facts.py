"""What conditions say about integers: assumes, branch conditions and masks."""

from __future__ import annotations

from tritonir import dialects
from tritonir.dialects import moves_elements
from tritonir.dialects.traits import View
from tritonir.ir import Operation, Value
from tritonir.rewrite import constant_value

Axes = tuple[int | None, ...] | None
"""Which axis of an access each axis of a value follows, with None for an axis of size 1.

A mask on `rows[:, None]` says nothing about `rows[None, :]`, so facts about a tensor are tied to
its axes. Scalars have `()`. None as a whole stands for any element.
"""
Subject = tuple[Value | str, Axes]
Relation = tuple[str, Value, Axes]
"""`subject <predicate> value`, on every active lane."""

HINTS = ("tt.contiguity", "tt.divisibility", "tt.constancy")
"""What a kernel tells Triton of a value, in the order of an axis' fields."""

_PREDICATE_PAIRS = {"slt": "sgt", "sle": "sge", "ult": "ugt", "ule": "uge", "eq": "eq", "ne": "ne"}
_SWAPPED = _PREDICATE_PAIRS | {b: a for a, b in _PREDICATE_PAIRS.items()}
_OPPOSITES = {"slt": "sge", "sle": "sgt", "ult": "uge", "ule": "ugt", "eq": "ne"}
_NEGATED = _OPPOSITES | {b: a for a, b in _OPPOSITES.items()}
# Dropping facts only costs precision, and keeps long chains of branches linear.
_MOST_INHERITED_SUBJECTS = 256
_MOST_CONDITION_PARTS = 64
_MOST_NESTED_VIEWS = 16


def own_axes(value: Value) -> Axes:
    return tuple(axis if size > 1 else None for axis, size in enumerate(value.type.shape))


def source_axes(view: Operation, axes: Axes) -> Axes:
    """The axes of a view's operand, given those of its result."""
    if view.name == "tt.splat":
        return ()
    if axes is None or dialects.view_of(view) is View.SAME_PLACES:
        return axes
    if view.name == "tt.broadcast":
        sizes = view.operands[0].type.shape
        return tuple(axis if size > 1 else None for axis, size in zip(axes, sizes, strict=True))
    if view.name == "tt.expand_dims":
        added = view.attr("axis")
        return axes[:added] + axes[added + 1 :]
    if view.name == "tt.trans":
        order = view.attr("order")
        return tuple(axes[order.index(axis)] for axis in range(len(axes)))
    return None


def subject_of(value: Value, axes: Axes) -> Subject:
    """One key for all values that are the same number: views, extensions, repeated grid queries."""
    for _ in range(_MOST_NESTED_VIEWS):
        op = value.op
        if op is None:
            break
        if moves_elements(op):
            axes = source_axes(op, axes)
        elif op.name in ("tt.get_program_id", "tt.get_num_programs"):
            return f"{op.name} {op.attr('axis')}", ()
        elif op.name != "arith.extsi":
            break
        value = op.operands[0]
    return value, axes


class Facts:
    """The comparisons known to be true somewhere."""

    __slots__ = ("relations",)

    def __init__(self) -> None:
        self.relations: dict[Subject, tuple[Relation, ...]] = {}

    def about(self, value: Value, axes: Axes) -> tuple[Relation, ...]:
        return self.relations.get(subject_of(value, axes), ()) if self.relations else ()

    def knowing(self, conditions: list[Value], truth: bool = True) -> Facts:
        """These facts and what follows where the conditions, scalars or one mask, are `truth`."""
        return self._with([pair for test in conditions for pair in _relations(test, truth)])

    def knowing_greater(self, larger: Value, smaller: Value) -> Facts:
        """These facts and an order between two signed scalars."""
        return self._with([(subject_of(larger, ()), ("sgt", smaller, ()))])

    def _with(self, learned: list[tuple[Subject, Relation]]) -> Facts:
        if not learned:
            return self
        more = Facts()
        if len(self.relations) <= _MOST_INHERITED_SUBJECTS:
            more.relations.update(self.relations)
        for subject, relation in learned:
            known = more.relations.get(subject, ())[-_MOST_CONDITION_PARTS:]
            if _gist(relation) not in map(_gist, known):
                more.relations[subject] = (*known, relation)
        return more


NO_FACTS = Facts()


def _gist(relation: Relation) -> tuple[object, ...]:
    """The same for an assume that inlining or unrolling has repeated."""
    predicate, other, axes = relation
    number = constant_value(other)
    return relation if number is None else (predicate, number, other.type, axes)


def _relations(condition: Value, truth: bool) -> list[tuple[Subject, Relation]]:
    found: list[tuple[Subject, Relation]] = []
    pending = [(condition, own_axes(condition), truth)]
    for _ in range(_MOST_CONDITION_PARTS):
        if not pending:
            break
        value, axes, truth = pending.pop()
        op = value.op
        if op is None or axes is None:
            continue
        if moves_elements(op):
            pending.append((op.operands[0], source_axes(op, axes), truth))
        elif op.name == ("arith.andi" if truth else "arith.ori"):
            pending += [(operand, axes, truth) for operand in op.operands]
        elif op.name == "arith.xori" and constant_value(op.operands[1]):
            pending.append((op.operands[0], axes, not truth))
        elif op.name == "arith.cmpi":
            for side, predicate, other in comparison_sides(op, truth):
                subject = subject_of(side, axes)
                if subject[1] is not None:
                    found.append((subject, (predicate, other, axes)))
    return found


def comparison_sides(comparison: Operation, truth: bool) -> list[tuple[Value, str, Value]]:
    """`arith.cmpi` read from each side, where its result is `truth`."""
    predicate = comparison.attr("predicate")
    if not truth:
        predicate = _NEGATED[predicate]
    left, right = comparison.operands
    return [(left, predicate, right), (right, _SWAPPED[predicate], left)]


_MAY_NOT_FINISH = frozenset(("scf.while", "tt.assert", "cf.assert", "tt.call"))
_FOREIGN_CODE = frozenset(("tt.elementwise_inline_asm", "tt.extern_elementwise"))


def always_finishes(op: Operation) -> bool:
    """Whether the next op is certain to run, so that a later assume holds here too."""
    for inner in op.walk() if op.regions else (op,):
        name = inner.name
        if name in _MAY_NOT_FINISH or inner.successors or dialects.lookup(name) is None:
            return False
        if name in _FOREIGN_CODE and not dialects.is_pure(inner):
            return False
    return True
