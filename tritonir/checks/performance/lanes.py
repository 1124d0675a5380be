"""Where the lanes of one access lie, relative to each other."""

from __future__ import annotations

from tritonir.checks.subject import Subject
from tritonir.ir import Value
from tritonir.semantics.terms import TRUE, ZERO, Term
from tritonir.validation.elements import Element, with_axis
from tritonir.validation.evaluation import value_at
from tritonir.validation.touches import Touch


def operand_at(subject: Subject, touch: Touch, value: Value | None, axis: int, place: Term) -> Term:
    """In the touch's own lane, but at another place along one axis."""
    index = with_axis(touch.lane, axis, place, replace=True)
    element = Element(touch.access.address, index, touch.site.scope)
    return subject.unbounded.at(element.of(value)) if value else ZERO


def address_at(subject: Subject, touch: Touch, axis: int, place: Term) -> Term:
    offset = operand_at(subject, touch, touch.access.offsets, axis, place) * touch.width
    return operand_at(subject, touch, touch.access.address, axis, place) + offset


def consecutive_axes(subject: Subject, touch: Touch) -> list[int]:
    """Judged by the first two lanes of the first program, with every unknown size large."""
    found = []
    for axis in (axis for axis, lane in enumerate(touch.lane) if lane.high):
        step = address_at(subject, touch, axis, TRUE) - address_at(subject, touch, axis, ZERO)
        sizes = {leaf: leaf.high for leaf in step.leaves if isinstance(leaf.data, Value)}
        found += [axis] * (value_at(step, sizes) == touch.width)
    return found
