"""Terms: expressions for the two parts of an address, kept outside the IR until a pass builds them.

In `x + pid * 256 + arange(256)`, `x + pid * 256` is a `Uniform` and `arange(256)` a `Lanes`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import Literal

from tritonir.analysis.integers.facts import Axes, source_axes
from tritonir.analysis.integers.ranges import RangesGiven
from tritonir.dialects.flow import Channel
from tritonir.ir import Attribute, IntType, Operation, Type, Value, i32
from tritonir.semantics.integers import result_range
from tritonir.semantics.ranges import Range, signed_limits, trailing_zeros

Span = tuple[float, float]
"""Exact integer bounds, or infinities."""
UNBOUNDED: Span = (-inf, inf)
_DEEPEST_REEVALUATION = 24
_NO_ATTRIBUTES: Mapping[str, Attribute] = {}


class Merge:
    """A new loop-carried value or branch result, which will travel beside the existing `channel`.

    `incoming` has the term that each of the channel's senders will pass. None stands for zero.
    """

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.incoming: Sequence[Term | None] = ()


class Term:
    """An expression that is not in the IR yet. It can be built just before the op `site`.

    `site` is None for a term that is an existing `value`, or that arrives by a `merge`.
    """

    __slots__ = ("attributes", "merge", "number", "site", "type", "value")
    type: Type
    site: Operation | None
    value: Value | None
    merge: Merge | None
    number: int
    attributes: Mapping[str, Attribute]


class Uniform(Term):
    """A scalar, and so the same on all lanes.

    It is an existing `value`, a constant `number`, a `merge`, or the op `name` on `operands`.
    """

    __slots__ = ("name", "operands", "range")

    def __init__(
        self,
        name: str,
        type: Type,
        operands: tuple[Uniform, ...] = (),
        site: Operation | None = None,
        *,
        value: Value | None = None,
        merge: Merge | None = None,
        number: int = 0,
        attributes: Mapping[str, Attribute] = _NO_ATTRIBUTES,
        known: Range | None = None,
    ) -> None:
        self.name, self.type, self.operands, self.site = name, type, operands, site
        self.value, self.merge, self.number, self.attributes = value, merge, number, attributes
        bits = type.bits if isinstance(type, IntType) else 64
        self.range: Range = known or result_range(name, [item.range for item in operands], bits)

    @staticmethod
    def constant(number: int, type: Type, site: Operation) -> Uniform:
        assert isinstance(type, IntType)
        known = Range.constant(type.bits, number)
        return Uniform("arith.constant", type, (), site, number=known.smin, known=known)

    @staticmethod
    def computed(name: str, type: Type, operands: tuple[Uniform, ...], site: Operation) -> Uniform:
        term = Uniform(name, type, operands, site)
        only = term.range.value
        return term if only is None else Uniform.constant(only, type, site)


Kind = Literal[
    "value", "zero", "view", "add", "plus", "times", "scale", "shift", "select", "merge",
    "relative", "hinted",
]  # fmt: skip


class Lanes(Term):
    """An integer for each lane. It is reasoned about exactly, and built as an i32, which may wrap.

    With operands a and b, its `kind` is one of:
      value     `value`, read as signed         zero      0
      view      a, through the op `site`        add       a + b
      plus      a + `number`                    times     a * `number`
      scale     a * `value`, which is uniform   shift     a >> `number`, for an a that fits an i32
      select    a or b, by the op `site`        merge     what arrives beside `value`
      relative  `value` - `uniform`             hinted    a, with `attributes` for Triton

    `relative` splits an op f that is not linear, such as a division or a minimum. f(u + a) becomes
    the uniform f(u) plus the lanes f(u + a) - f(u). Here a is not negative, and f, the op `site`,
    changes no faster than its input, so a bounds that difference. `number` is 1 if f never falls.

    `span` bounds every lane, `zeros` counts the low bits that are zero in all, and
    `is_zero_at_origin` says that element [0, ..., 0] is zero.
    """

    __slots__ = ("is_zero_at_origin", "kind", "operands", "span", "uniform", "zeros")

    def __init__(
        self,
        kind: Kind,
        like: Type,
        operands: tuple[Lanes, ...] = (),
        site: Operation | None = None,
        *,
        value: Value | None = None,
        merge: Merge | None = None,
        number: int = 0,
        uniform: Uniform | None = None,
        attributes: Mapping[str, Attribute] = _NO_ATTRIBUTES,
    ) -> None:
        self.kind, self.type, self.operands, self.site = (
            kind,
            like.with_element(i32),
            operands,
            site,
        )
        self.value, self.merge, self.number = value, merge, number
        self.uniform, self.attributes = uniform, attributes
        self.span: Span = UNBOUNDED
        self.zeros = 0
        self.is_zero_at_origin = False

    def bounded(self, range_of: Callable[[Value], Range]) -> Lanes:
        """Work out `span` and the rest from the operands."""
        kind, operands = self.kind, self.operands
        self.span = _span(self, [operand.span for operand in operands], range_of)
        zeros = min((operand.zeros for operand in operands), default=64)
        if kind in ("value", "scale") and self.value:
            zeros = range_of(self.value).zeros + (zeros if operands else 0)
        elif kind in ("plus", "times"):
            own = trailing_zeros(self.number, 64)
            zeros = min(zeros, own) if kind == "plus" else zeros + own
        elif kind in ("shift", "relative"):
            zeros = zeros - self.number if kind == "shift" else 0
        self.zeros = zeros
        keeps_origin = kind not in ("value", "plus") and not (
            self.site and self.site.attr("allow_reorder")
        )
        self.is_zero_at_origin = keeps_origin and all(item.is_zero_at_origin for item in operands)
        return self

    def operand_axes(self, axes: Axes) -> Axes:
        return source_axes(self.site, axes) if self.kind == "view" and self.site else axes


def _span(lanes: Lanes, spans: list[Span], range_of: Callable[[Value], Range]) -> Span:
    kind = lanes.kind
    if kind == "value" and lanes.value:
        return range_of(lanes.value)[1:3]
    if kind in ("zero", "merge"):
        return (0, 0) if kind == "zero" else lanes.span
    low, high = spans[0]
    if kind == "add":
        return low + spans[1][0], high + spans[1][1]
    if kind == "plus":
        return low + lanes.number, high + lanes.number
    if kind == "select":
        return hull(spans)
    if kind in ("view", "hinted"):
        return low, high
    if low == -inf or high == inf:
        return UNBOUNDED
    if kind == "shift":
        least, most = signed_limits(32)
        fits = least <= low and high <= most
        return (int(low) >> lanes.number, int(high) >> lanes.number) if fits else UNBOUNDED
    if kind == "relative":
        assert lanes.site is not None
        divisor = range_of(lanes.site.operands[1]).smin if is_division(lanes.site) else 1
        gap = -(-high // max(divisor, 1))
        return 0 if lanes.number else -gap, gap
    factors = range_of(lanes.value)[1:3] if lanes.value else (lanes.number,)
    corners = [bound * factor for bound in (low, high) for factor in factors]
    # Repeated products would grow without end, and long before this they fit nothing.
    return (min(corners), max(corners)) if max(map(abs, corners)) < 1 << 256 else UNBOUNDED


def is_division(op: Operation) -> bool:
    return op.name == "arith.divsi"


def hull(spans: Sequence[Span]) -> Span:
    return min(low for low, _ in spans), max(high for _, high in spans)


def span_given(lanes: Lanes, ranges: RangesGiven, axes: Axes) -> Span:
    """The span on the lanes where some facts hold."""
    known: dict[tuple[Lanes, Axes], Span] = {}

    def visit(term: Lanes, axes: Axes, depth: int) -> Span:
        if depth > _DEEPEST_REEVALUATION:
            return term.span
        if (term, axes) not in known:
            inner = term.operand_axes(axes)
            spans = [visit(operand, inner, depth + 1) for operand in term.operands]
            low, high = _span(term, spans, lambda value: ranges.of(value, axes))
            known[term, axes] = max(low, term.span[0]), min(high, term.span[1])
        return known[term, axes]

    return visit(lanes, axes, 0) if ranges.is_tighter else lanes.span


def lane_steps(merge: Merge) -> list[Lanes] | None:
    """If each trip of an `scf.for` only adds to the merged lanes: the terms that it adds."""
    if merge.channel.for_loop is None or not merge.incoming:
        return None
    steps: list[Lanes] = []
    current = merge.incoming[1]
    while isinstance(current, Lanes) and current.kind in ("add", "hinted"):
        steps += current.operands[1:]
        current = current.operands[0]
    return steps if current is not None and current.merge is merge else None
