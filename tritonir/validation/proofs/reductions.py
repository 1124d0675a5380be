"""What is known of the least or the greatest of some integers."""

from __future__ import annotations

from tritonir.ir import bit_width
from tritonir.semantics.symbolic import comparison_term
from tritonir.semantics.terms import Term
from tritonir.validation.proofs.definitions import Definitions
from tritonir.validation.proofs.logic.algebra import equal, substituted
from tritonir.validation.proofs.model.steps import Action, Step, Symbol, lanes, shape_of

_ORDERS = {"arith.minsi": "sle", "arith.maxsi": "sge", "arith.minui": "ule", "arith.maxui": "uge"}
_MOST_AXES = 3


def extremes(step: Step, read: Definitions) -> list[Term]:
    """It is one of them, and none lies beyond it."""
    if not isinstance(step, Action) or step.op.name != "tt.reduce" or len(step.operands) != 1:
        return []
    body, type_ = step.op.regions[0].entry, step.op.operands[0].type
    combine, axis, shape = body.ops[0], step.op.attr("axis"), shape_of(type_)
    is_plain = (
        set(combine.operands) == set(body.arguments)
        and [*body.terminator.operands] == combine.results
    )
    if combine.name not in _ORDERS or not is_plain:
        return []
    (result,), element, own = step.results, read(step.operands[0]), lanes(shape)
    found = read(result.at(*own[:axis], *own[axis + 1 :]))
    holder = Symbol(result.shape, (0, shape[axis] - 1)).at(*own[:axis], *own[axis + 1 :])
    facts = [equal(found, substituted(element, {own[axis]: holder}))]
    facts.append(
        read(comparison_term(_ORDERS[combine.name], found, element, bit_width(type_) or 64))
    )
    moving = [(lane, size) for lane, size in zip(own, shape, strict=True) if size > 1]
    if len(moving) != 1:
        return facts
    # A vector may end up along any axis of a tile.
    others = lanes([moving[0][1]] * _MOST_AXES)
    return [substituted(fact, {moving[0][0]: lane}) for fact in facts for lane in others]
