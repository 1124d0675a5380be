"""Symbolic execution: any element of any value in one program, as a term.

Nothing is run in order. An element is worked out when it is asked for, from those that it needs, so
the cost depends neither on the grid, nor on a tensor's size, nor on how often a loop runs.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce

from tritonir.dialects import access_of
from tritonir.dialects.flow import Channel, Flow
from tritonir.ir import Block, DenseAttr, Function, IntType, Module, Operation, Value, bit_width
from tritonir.semantics import terms
from tritonir.semantics.symbolic import EXACT, comparison_term, result_term
from tritonir.semantics.terms import FALSE, TRUE, ZERO, Term, choose, constant, equal
from tritonir.validation.elements import (
    LOOPS,
    Element,
    Index,
    Scope,
    is_elementwise,
    loops_around,
    moved_from,
    owner_of,
    with_axis,
)
from tritonir.validation.inputs import Inputs, limits_of
from tritonir.validation.loops import Loops
from tritonir.validation.slices import Slicer
from tritonir.validation.tables import Opaque
from tritonir.validation.windows import field_of

_SAME_BITS = ("tt.bitcast", "arith.bitcast", "tt.int_to_ptr", "tt.ptr_to_int")
_LOADS = ("tt.load", "amdg.buffer_load")
_MOST_LANES_COMBINED = 16
_MOST_ELEMENTS = 200_000


class TooLarge(Exception):
    """The kernel needs more terms than are worth building."""


def width_of(pointer: Value) -> int:
    """The bytes of what a pointer, or a tensor of them, points to."""
    pointee = getattr(pointer.type.scalar, "pointee", pointer.type)
    return ((bit_width(pointee) or 8) + 7) // 8


class Program:
    """One program of the grid, with variables for its `ids`. Another `name` is another program.

    `sources` has the elements from which each was worked out. Floats are unknown functions of
    their operands, and a masked lane with no `other` is zero.
    """

    def __init__(self, module: Module, inputs: Inputs, name: str = "") -> None:
        self.module, self.inputs, self.name = module, inputs, name
        sizes = enumerate(inputs.grid)
        self.ids = [terms.variable((name, "id", n), 0, max(size.high - 1, 0)) for n, size in sizes]
        self.flow = Flow()
        self.loops = Loops(self, inputs.launch is not None)
        self.sources: dict[Element, list[Element]] = {}
        self._terms: dict[Element, Term] = {}
        self._asking: list[list[Element]] = [[]]
        self._depths: dict[Block | None, int] = {}
        self._entered: dict[tuple[Block, Scope], tuple[Term, list[Element]]] = {}
        self._functions = {function.name: function for function in module.functions}

    @cached_property
    def slicer(self) -> Slicer:
        return Slicer(self.inputs, self.flow)

    def lanes(self, shape: Sequence[int]) -> Index:
        return tuple(terms.variable((self.name, "lane", n), 0, s - 1) for n, s in enumerate(shape))

    def at(self, element: Element) -> Term:
        element = self.normalised(element)
        self._asking[-1].append(element)
        if element not in self._terms:
            if len(self._terms) > _MOST_ELEMENTS:
                raise TooLarge
            self._asking.append([])
            try:
                self._terms[element] = self._worked_out(element)
                self.sources[element] = self._asking[-1]
            finally:
                self._asking.pop()
        return self._terms[element]

    def probe(self, element: Element) -> Term:
        """As `at`, for an element that is no source of the one being worked out."""
        self._asking.append([])
        try:
            return self.at(element)
        finally:
            self._asking.pop()

    def scalar(self, value: Value, scope: Scope) -> Term:
        return self.at(Element(value, (), scope))

    def normalised(self, element: Element) -> Element:
        """Without the trips of loops that the value lies outside."""
        scope = self._trimmed(element.scope, element.value.block)
        return element if scope is element.scope else element._replace(scope=scope)

    def asked(self) -> list[Element]:
        """The elements that were asked for since the last call."""
        found, self._asking[0] = self._asking[0], []
        return found

    def opaque(self, element: Element, what: str, limits: tuple[int, int] | None = None) -> Term:
        value, scope = element.value, element.scope
        function = Opaque((element.field, scope.calls), what, value)
        arguments = (*self.ids_behind(value), *scope.all_trips, *element.lane)
        return terms.unknown(function, arguments, *(limits or limits_of(value.type)))

    def ids_behind(self, value: Value) -> list[Term]:
        """Programs that agree in these ids compute the same for this value."""
        needed = self.slicer.needed([value], ())
        if needed is None:
            return self.ids
        asking = (op for op in needed if isinstance(op, Operation))
        axes = {op.attr("axis") for op in asking if op.name == "tt.get_program_id"}
        return [own for axis, own in zip("xyz", self.ids, strict=True) if axis in axes]

    def cut(self, term: Term, bits: int) -> Term:
        return terms.wrap(term, bits)

    def runs(self, op: Operation, scope: Scope) -> Term:
        """Whether the program gets to the op. For a `while` loop this errs towards yes."""
        assert op.block is not None
        return self._is_entered(op.block, scope)

    def callee(self, call: Operation, scope: Scope) -> Function | None:
        return None if call in scope.calls else self._functions.get(call.attr("callee"))

    def _trimmed(self, scope: Scope, block: Block | None) -> Scope:
        if block not in self._depths:
            self._depths[block] = len(loops_around(block.terminator)) if block else 0
        depth = self._depths[block]
        return scope if len(scope.trips) <= depth else Scope(scope.trips[:depth], scope.call)

    def _is_entered(self, block: Block, scope: Scope) -> Term:
        key = (block, self._trimmed(scope, block))
        if key not in self._entered:
            self._entered[key] = TRUE, []  # A branch back to here finds this.
            self._asking.append([])
            try:
                self._entered[key] = terms.all_of(*self._conditions(*key)), self._asking[-1]
            finally:
                self._asking.pop()
        self._asking[-1] += self._entered[key][1]
        return self._entered[key][0]

    def _conditions(self, block: Block, scope: Scope) -> Iterator[Term]:
        region, op = block.region, block.parent
        assert region is not None and op is not None
        if block is not region.entry:
            edges = self.flow.predecessors(region).get(block, [])
            yield terms.any_of(*(self._is_taken(*edge, scope) for edge in edges))
        elif op.name == "tt.func" and scope.call:
            yield self.runs(*scope.call)
        elif op.name == "tt.func":
            yield from map(terms.less, self.ids, self.inputs.grid)
        else:
            yield self.runs(op, scope)
            yield from self._conditions_of_region(op, op.regions.index(region), scope)

    def _conditions_of_region(self, op: Operation, number: int, scope: Scope) -> Iterator[Term]:
        if op.name == "scf.if":
            test = self.scalar(op.operands[0], scope)
            yield ~test if number else test
        if op.name == "scf.for" or (op.name == "scf.while" and number):
            yield self.loops.goes_on(op, scope)
        if op.name == "scf.while":
            trip = scope.trips[-1]
            earlier = (
                self.loops.goes_on(op, scope.outside.inside(each)) for each in (ZERO, trip - 1)
            )
            yield equal(trip, 0) | terms.all_of(*earlier)

    def _is_taken(self, branch: Operation, successor: int, scope: Scope) -> Term:
        reached = self.runs(branch, scope)
        if branch.name == "cf.cond_br":
            test = self.scalar(branch.operands[0], scope)
            return reached & (~test if successor else test)
        if branch.name == "cf.switch":
            flag = self.scalar(branch.operands[0], scope)
            cases = [equal(flag, case) for case in branch.attr("case_values", ())]
            return reached & (cases[successor - 1] if successor else ~terms.any_of(*cases))
        return reached

    def _worked_out(self, element: Element) -> Term:
        value, op = element.value, element.value.op
        if channel := self.flow.channel(value):
            return self._passed_on(element, channel)
        if op is None:
            return self._argument(element)
        found = None
        if op.name == "arith.select":
            test = self.at(element.of(op.operands[0])._replace(field=None))
            first, second = (self.at(element.of(side)) for side in op.operands[1:])
            found = choose(test, first, second)
        elif op.name == "tt.call":
            found = self._returned(op, element)
        elif element.field:
            found = field_of(element, self.at)
        elif (moved := moved_from(element)) is not None:
            found = self._one_of([(test, self.at(source)) for test, source in moved])
        else:
            found = self.computed(op, element)
        return self.opaque(element, f"the result of `{op.name}`") if found is None else found

    @staticmethod
    def _one_of(cases: Sequence[tuple[Term, Term]]) -> Term:
        return reduce(lambda rest, case: choose(case[0], case[1], rest), cases[:-1], cases[-1][1])

    def _argument(self, element: Element) -> Term:
        value, scope = element.value, element.scope
        owner = owner_of(value)
        is_entry = owner is not None and value.block is owner.regions[0].entry
        if owner and is_entry and owner.name == "scf.for" and value.index == 0:
            return self.loops.counter(owner, scope)
        if owner and is_entry and owner.name == "tt.func":
            if scope.call:
                return self.at(element.of(scope.call[0].operands[value.index], scope.call[1]))
            if (given := self.inputs.argument(value.index, element.field)) is not None:
                return given
        return self.opaque(element, "a descriptor" if element.field else "a block's argument")

    def _passed_on(self, element: Element, channel: Channel) -> Term:
        value, scope = element.value, element.scope
        owner = owner_of(value)
        assert owner is not None
        is_branched_to = channel.senders[0].successor is not None
        if owner.name in LOOPS and not is_branched_to:
            if value.op:
                return self.loops.result(owner, channel, element)
            if channel.cyclic:
                return self.loops.carried(owner, channel, element)
        if is_branched_to and value.block and _is_in_cycle(value.block):
            return self.opaque(element, "a value that a loop of branches carries")
        cases = []
        for sender, sent in zip(channel.senders, channel.incoming, strict=True):
            if len(channel.senders) == 1:
                test = TRUE
            elif sender.successor is not None:
                test = self._is_taken(sender.op, sender.successor, scope)
            elif owner.name == "scf.if":
                test = self.scalar(owner.operands[0], scope)
            else:
                test = self.runs(sender.op, scope)
            cases.append((test, self.at(element.of(sent))))
        return self._one_of(cases)

    def _returned(self, call: Operation, element: Element) -> Term | None:
        callee, scope = self.callee(call, element.scope), Scope((), (call, element.scope))
        ends = callee.walk("tt.return") if callee else []
        position = element.value.index
        cases = [
            (self.runs(end, scope), self.at(element.of(end.operands[position], scope)))
            for end in ends
        ]
        return self._one_of(cases) if cases else None

    def computed(self, op: Operation, element: Element) -> Term | None:
        index = element.lane
        match op.name:
            case "arith.constant":
                return _constant(op)
            case "tt.make_range":
                return index[0] + int(op.attr("start"))
            case "tt.get_program_id":
                return self.ids["xyz".index(op.attr("axis"))]
            case "tt.get_num_programs":
                return self.inputs.grid["xyz".index(op.attr("axis"))]
            case "tt.gather":
                place = self.at(element.of(op.operands[1]))
                source = with_axis(index, op.attr("axis"), place, replace=True)
                return self.at(Element(op.operands[0], source, element.scope))
            case "tt.reduce" | "tt.scan":
                return self._combined(op, element)
            case "ttg.local_load":
                stored = op.operands[0].op
                is_fixed = (
                    stored and stored.operands and not getattr(op.operands[0].type, "mutable", True)
                )
                if stored and is_fixed and stored.name == "ttg.local_alloc":
                    return self.at(element.of(stored.operands[0]))
        if op.name in _LOADS:
            return self.loaded(op, element)
        if not is_elementwise(op) or not op.attr("pure", True):
            return None
        return self.applied(op, [self.at(element.of(each)) for each in op.operands], element)

    def applied(self, op: Operation, operands: list[Term], element: Element) -> Term:
        """An elementwise op's result."""
        type_, bits = element.value.type.scalar, bit_width(op.operands[0].type) or 64
        if op.name in EXACT:
            return result_term(op.name, operands, bits, bit_width(type_) or 64)
        if op.name == "arith.cmpi":
            return comparison_term(op.attr("predicate"), operands[0], operands[1], bits)
        if op.name == "tt.addptr":
            offset = -operands[1] if bit_width(op.operands[1].type) == 1 else operands[1]
            return operands[0] + offset * width_of(op.result)
        if op.name in _SAME_BITS and bits == bit_width(type_):
            return operands[0]
        identity = (op.name, tuple(op.attributes.items()), type_, element.value.index)
        return terms.unknown(
            Opaque(identity, f"the result of `{op.name}`"), operands, *limits_of(type_)
        )

    def loaded(self, op: Operation, element: Element) -> Term | None:
        access, other = access_of(op), op.operand("other")
        if access is None or (
            not access.offsets and access.address.type.shape != op.result.type.shape
        ):
            return None
        address = self.at(element.of(access.address))
        if access.offsets:
            address += self.at(element.of(access.offsets)) * width_of(access.address)
        moment = (terms.variable(op, 0, 1), *self.ids, *element.scope.all_trips)
        found = self.inputs.read(address, op.result.type.scalar, moment)
        is_on = self.at(element.of(access.mask)) if access.mask else TRUE
        return choose(is_on, found, self.at(element.of(other)) if other else ZERO)

    def _combined(self, op: Operation, element: Element) -> Term | None:
        """A sum, a minimum or the like of integers: exact if short, else known by its bounds."""
        body, axis, type_ = op.regions[0].entry, op.attr("axis"), element.value.type.scalar
        step, source, is_scan = body.ops[0], op.operands[0], op.name == "tt.scan"
        is_plain = len(body.ops) == 2 and set(step.operands) == set(body.arguments)
        if not (is_plain and step.name in EXACT and isinstance(type_, IntType)):
            return None
        if op.attr("reverse") or len(op.operands) > 1:
            return None

        def lane(place: Term) -> Term:
            index = with_axis(element.lane, axis, place, replace=is_scan)
            return self.at(Element(source, index, element.scope))

        size = source.type.shape[axis]
        if size <= _MOST_LANES_COMBINED:
            total = lane(ZERO)
            for place in range(1, size):
                more = self.applied(step, [total, lane(constant(place))], element)
                total = choose(
                    terms.at_most(place, element.lane[axis]) if is_scan else TRUE, more, total
                )
            return total
        what = f"the result of `{op.name}`"
        if step.name.startswith(("arith.min", "arith.max")):
            return lane(self.opaque(element, what, (0, size - 1)))
        one = lane(terms.variable(op, 0, size - 1))
        if step.name != "arith.addi" or type_.bits == 1:
            return None
        limits = min(one.low, one.low * size), max(one.high, one.high * size)
        return terms.wrap(self.opaque(element, what, limits), type_.bits)


def _constant(op: Operation) -> Term | None:
    given, type_ = op.attributes["value"], op.result.type.scalar
    item = given.splat if isinstance(given, DenseAttr) else given
    if item is None:
        return None
    if not isinstance(type_, IntType):
        return terms.unknown(Opaque(item, "a float"), (), *limits_of(type_))
    if type_.bits == 1:
        return TRUE if item.value else FALSE
    return terms.wrap(constant(int(item.value)), type_.bits)


def _is_in_cycle(block: Block) -> bool:
    seen, pending = set(), list(block.terminator.successors)
    while pending:
        if (other := pending.pop()) not in seen:
            seen.add(other)
            pending += other.terminator.successors
    return block in seen
