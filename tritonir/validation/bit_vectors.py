"""Terms for Bitwuzla. Each gets just the bits that its bounds need, so that nothing wraps."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from time import thread_time
from typing import Any

import bitwuzla
import numpy as np
from bitwuzla import Kind

from tritonir.launches.dtypes import Array
from tritonir.semantics.terms import TESTS, Term, in_order

Node = Any
_MOST_REPEATED_VALUES = 8
_MOST_HOLDERS = 64


def _width(*terms: Term) -> int:
    return 1 + max(max(~term.low, term.high, 0).bit_length() for term in terms)


class Problem:
    """States that a term is true. A table's contents are left out until they are asked for."""

    def __init__(self, question: Term) -> None:
        self._manager = bitwuzla.TermManager()
        options = bitwuzla.Options()
        options.set(bitwuzla.Option.PRODUCE_MODELS, True)
        self._solver = bitwuzla.Bitwuzla(self._manager, options)
        self._nodes: dict[Term, Node] = {}
        self._functions: dict[Hashable, Node] = {}
        ordered = list(in_order(question))
        self._uses: dict[Hashable, list[Term]] = {}
        for term in ordered:
            if term.kind in ("unknown", "read"):
                self._uses.setdefault((term.data, len(term.parts)), []).append(term)
        for term in ordered:
            self._nodes[term] = self._node(term)
        for uses in self._uses.values():
            if uses[0].kind == "read" and uses[0].data.is_known and len(uses) > 1:
                self._tell_entries_apart(uses)
        self._solver.assert_formula(self._truth(question))

    def solve(self, deadline: float) -> bool | None:
        """None past the deadline. That is in CPU time, so a busy machine gets the same answers."""
        self._solver.configure_terminator(lambda: thread_time() > deadline)
        answers = {bitwuzla.Result.SAT: True, bitwuzla.Result.UNSAT: False}
        return answers.get(self._solver.check_sat())

    def value(self, term: Term) -> int:
        """In the solution just found."""
        bits = self._solver.get_value(self._integer(term, _width(term))).value(2)
        return int(bits, 2) - (int(bits[0]) << len(bits))

    def spell_out(self, read: Term) -> None:
        """States each element that a read may give."""
        index = read.parts[0]
        values = read.data.pattern.take(np.arange(index.low, index.high + 1), mode="wrap")
        width = _width(index)
        place = self._make(Kind.BV_SUB, self._integer(index, width), self._number(index.low, width))
        bits = [self._bit(place, n) for n in range((len(values) - 1).bit_length())]
        self._assert(Kind.EQUAL, self._nodes[read], self._lookup(bits, values, _width(read)))

    def correct(self, read: Term, index: int, value: int) -> None:
        """After a solution with this index and value: what is there, and where that value is."""
        place, pattern = read.parts[0], read.data.pattern
        true = int(pattern[index % len(pattern)])
        self._assert(Kind.IMPLIES, self._is(place, index), self._is(read, true))
        holders = np.flatnonzero(pattern.astype(np.int64) == value).tolist()
        if len(holders) <= _MOST_HOLDERS:
            width = max(_width(place), len(pattern).bit_length() + 1)
            within = self._within(place, len(pattern), width)
            tests = [self._make(Kind.EQUAL, within, self._number(n, width)) for n in holders]
            is_another = self._make(Kind.NOT, self._is(read, value))
            self._solver.assert_formula(self._joined(Kind.OR, [is_another, *tests]))

    def _within(self, index: Term, length: int, width: int) -> Node:
        """A pattern repeats."""
        node = self._integer(index, width)
        is_within = index.low >= 0 and index.high < length
        return node if is_within else self._make(Kind.BV_SMOD, node, self._number(length, width))

    def _lookup(self, bits: list[Node], values: Array, width: int) -> Node:
        if (values == values[0]).all():
            return self._number(int(values[0]), width)
        half, low = 1 << len(bits) - 1, self._lookup(bits[:-1], values[: 1 << len(bits) - 1], width)
        if len(values) <= half:
            return low
        return self._make(Kind.ITE, bits[-1], self._lookup(bits[:-1], values[half:], width), low)

    def _tell_entries_apart(self, reads: list[Term]) -> None:
        """A value that a table holds once tells its index, which settles most scatters."""
        table, indices = reads[0].data, [read.parts[0] for read in reads]
        values, counts = np.unique(table.pattern, return_counts=True)
        repeated = values[counts > 1].tolist()
        if len(repeated) > _MOST_REPEATED_VALUES:
            return
        for read, index in zip(reads, indices, strict=True):
            width = max(_width(*indices), len(table.pattern).bit_length() + 1)
            found = self._applied(("index in", table), [self._integer(read, _width(*reads))], width)
            is_told = self._make(Kind.EQUAL, found, self._within(index, len(table.pattern), width))
            excuses = [self._is(read, value) for value in repeated]
            self._solver.assert_formula(self._joined(Kind.OR, [is_told, *excuses]))

    def _node(self, term: Term) -> Node:
        width, parts = _width(term), term.parts
        if term.value is not None:
            return self._number(term.value, width)
        if term.kind in TESTS:
            return self._test(term)
        match term.kind:
            case "sum":
                return self._sum(term, width)
            case "product" | "and":
                kind = Kind.BV_MUL if term.kind == "product" else Kind.BV_AND
                return self._make(kind, *(self._integer(part, width) for part in parts))
            case "div" | "mod":
                return self._resized(self._division(term), width)
            case "wrap":
                return self._integer(parts[0], width)
            case "choose":
                sides = (self._integer(part, width) for part in parts[1:])
                return self._make(Kind.ITE, self._truth(parts[0]), *sides)
        return self._leaf(term, width)

    def _leaf(self, term: Term, width: int) -> Node:
        node = self._manager.mk_const(self._manager.mk_bv_sort(width))
        self._assert(Kind.BV_SLE, self._number(term.low, width), node)
        self._assert(Kind.BV_SLE, node, self._number(term.high, width))
        key = (term.data, len(term.parts))
        if term.kind != "variable" and len(uses := self._uses[key]) > 1:
            widths = [_width(*column) for column in zip(*(use.parts for use in uses), strict=True)]
            arguments = list(map(self._integer, term.parts, widths))
            whole = _width(*uses)
            self._assert(
                Kind.EQUAL, self._resized(node, whole), self._applied(key, arguments, whole)
            )
        return node

    def _applied(self, name: Hashable, arguments: Sequence[Node], width: int) -> Node:
        if name not in self._functions:
            sort, domain = self._manager.mk_bv_sort(width), [each.sort() for each in arguments]
            sort = self._manager.mk_fun_sort(domain, sort) if domain else sort
            self._functions[name] = self._manager.mk_const(sort)
        function = self._functions[name]
        return self._make(Kind.APPLY, function, *arguments) if arguments else function

    def _test(self, term: Term) -> Node:
        if term.kind in ("all", "not"):
            truths = [self._truth(part) for part in term.parts]
            return self._make(Kind.AND if term.kind == "all" else Kind.NOT, *truths)
        gap = term.parts[0]
        if term.kind == "is_zero" and gap.kind == "sum":
            # Two sums of what is added compare far faster than a difference with zero.
            return self._make(Kind.EQUAL, *self._sides(gap, _width(gap)))
        kind = Kind.EQUAL if term.kind == "is_zero" else Kind.BV_SLE
        return self._make(kind, self._integer(gap, _width(gap)), self._number(0, _width(gap)))

    def _sum(self, term: Term, width: int) -> Node:
        return self._make(Kind.BV_SUB, *self._sides(term, width))

    def _sides(self, term: Term, width: int) -> list[Node]:
        """What a sum adds, and what it takes away."""
        sides = [[self._number(term.data[0], width)], [self._number(0, width)]]
        for part, factor in zip(term.parts, term.data[1:], strict=True):
            scale = self._number(abs(factor), width)
            sides[factor < 0].append(self._make(Kind.BV_MUL, self._integer(part, width), scale))
        return [self._joined(Kind.BV_ADD, side) for side in sides]

    def _division(self, term: Term) -> Node:
        (top, bottom), width = term.parts, _width(*term.parts) + 1
        a, b, zero = self._integer(top, width), self._integer(bottom, width), self._number(0, width)
        is_quotient = term.kind == "div"
        if bottom.value and bottom.value > 0 and bottom.value.bit_count() == 1:
            shift, mask = (
                self._number(n, width) for n in (bottom.value.bit_length() - 1, bottom.value - 1)
            )
            return (
                self._make(Kind.BV_ASHR, a, shift)
                if is_quotient
                else self._make(Kind.BV_AND, a, mask)
            )
        if top.low >= 0 and bottom.low >= 0:
            found = self._make(Kind.BV_UDIV if is_quotient else Kind.BV_UREM, a, b)
        else:
            size = self._make(Kind.ITE, self._bit(b, width - 1), self._make(Kind.BV_NEG, b), b)
            found = self._make(Kind.BV_SMOD, a, size)
            found = (
                self._make(Kind.BV_SDIV, self._make(Kind.BV_SUB, a, found), b)
                if is_quotient
                else found
            )
        return self._make(Kind.ITE, self._make(Kind.EQUAL, b, zero), zero, found)

    def _integer(self, term: Term, width: int) -> Node:
        """The low bits, where the width is less than the term's own."""
        if term.kind in TESTS:
            return self._make(
                Kind.ITE, self._nodes[term], self._number(1, width), self._number(0, width)
            )
        if term.low >= 0 and width >= (own := _width(term)) > 1:
            # The solver does not see that the sign is always clear.
            bare = self._manager.mk_term(Kind.BV_EXTRACT, [self._nodes[term]], [own - 2, 0])
            return self._manager.mk_term(Kind.BV_ZERO_EXTEND, [bare], [width - own + 1])
        return self._resized(self._nodes[term], width)

    def _resized(self, node: Node, width: int) -> Node:
        more = width - node.sort().bv_size()
        if more < 0:
            return self._manager.mk_term(Kind.BV_EXTRACT, [node], [width - 1, 0])
        return self._manager.mk_term(Kind.BV_SIGN_EXTEND, [node], [more]) if more else node

    def _truth(self, term: Term) -> Node:
        return self._nodes[term] if term.kind in TESTS else self._is(term, 1)

    def _is(self, term: Term, value: int) -> Node:
        width = max(_width(term), value.bit_length() + 1)
        return self._make(Kind.EQUAL, self._integer(term, width), self._number(value, width))

    def _bit(self, node: Node, place: int) -> Node:
        bit = self._manager.mk_term(Kind.BV_EXTRACT, [node], [place, place])
        return self._make(Kind.EQUAL, bit, self._number(1, 1))

    def _number(self, value: int, width: int) -> Node:
        return self._manager.mk_bv_value(
            self._manager.mk_bv_sort(width), f"{value % (1 << width):x}", 16
        )

    def _make(self, kind: Any, *nodes: Node) -> Node:
        return self._manager.mk_term(kind, list(nodes))

    def _joined(self, kind: Any, nodes: Iterable[Node]) -> Node:
        return reduce(lambda a, b: self._make(kind, a, b), nodes)

    def _assert(self, kind: Any, *nodes: Node) -> None:
        self._solver.assert_formula(self._make(kind, *nodes))
