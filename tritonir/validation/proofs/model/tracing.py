"""Runs a kernel symbolically, into the steps that any one of its programs takes.

Unlike `Program`, which may guess in order to find a bug, this is exact or says `NotModelled`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property

from tritonir.analysis.integers.axis_info import AxisAnalysis
from tritonir.analysis.integers.facts import HINTS
from tritonir.dialects import is_opaque, is_pure, only_reads
from tritonir.ir import (
    Block,
    DenseAttr,
    FloatAttr,
    Function,
    IntAttr,
    Operation,
    Region,
    Type,
    Value,
    bit_width,
)
from tritonir.ir.dominance import reverse_postorder
from tritonir.ir.types import VectorType
from tritonir.semantics import terms
from tritonir.semantics.integers import SHIFTS
from tritonir.semantics.symbolic import EXACT, comparison_term, result_term
from tritonir.semantics.terms import FALSE, TRUE, ZERO, Term, at_most, choose, constant, equal, less
from tritonir.validation.elements import Element, Scope, is_elementwise, moved_from
from tritonir.validation.inputs import limits_of
from tritonir.validation.program import width_of
from tritonir.validation.proofs.logic.algebra import implies, substituted
from tritonir.validation.proofs.logic.facts import Solver
from tritonir.validation.proofs.model import claims, idioms, recurrences, signatures
from tritonir.validation.proofs.model.launches import Launches
from tritonir.validation.proofs.model.steps import (
    Action,
    Carried,
    Claim,
    Grounds,
    Load,
    Loop,
    NotModelled,
    Order,
    Reach,
    Step,
    Symbol,
    lanes,
    shape_of,
)
from tritonir.validation.touches import BUFFER_BYTES

_SAME_BITS = ("tt.bitcast", "arith.bitcast", "tt.int_to_ptr", "tt.ptr_to_int")
_SCHEDULING = ("rocdl.sched.barrier", "rocdl.s.setprio", "amdg.instruction_sched_hint")
_COMBINING = ("tt.reduce", "tt.scan", "tt.map_elementwise")
_COPY = "ttg.async_copy_global_to_local"
_ACCESSES = (
    "tt.load",
    "tt.store",
    "tt.atomic_rmw",
    "tt.atomic_cas",
    "tt.atomic_load",
    "tt.atomic_store",
    _COPY,
)
_MOST_TRIPS = 2**62
_VECTOR_BYTES = 16


class Tracer:
    """A rewrite's `original` is traced first."""

    def __init__(
        self, kernel: Function, launches: Launches, solver: Solver, original: Tracer | None = None
    ) -> None:
        assert kernel.op.module is not None
        self._module, self._launches, self._solver = kernel.op.module, launches, solver
        self._values: dict[Value, Term] = {}
        self._calling: list[Function] = []
        self._symbols: list[Symbol] = []
        self._guard = TRUE
        self._divisions = idioms.Divisions()
        # An idiom brings a claim, which in the original would pass for a fact.
        self._takes_idioms = original is not None and not original._divisions
        self.steps: list[Step] = []
        if results := self._call(kernel, launches.arguments):
            self.steps.append(Action(kernel.op, TRUE, "return", Order.WRITES, results, []))

    @cached_property
    def _axes(self) -> AxisAnalysis:
        return AxisAnalysis(self._module)

    def _call(self, function: Function, arguments: Sequence[Term]) -> list[Term]:
        if any(other.op is function.op for other in self._calling):
            raise NotModelled(function.op, "it calls itself")
        for value, term in zip(function.arguments, arguments, strict=True) if self._calling else ():
            self._hints(function.op, value, term, function.argument_attributes(value.index).get)
        self._calling.append(function)
        results = self._region(function.body, arguments, TRUE)
        self._calling.pop()
        return results

    def _region(self, region: Region, arguments: Sequence[Term], test: Term) -> list[Term]:
        """Runs it where the test holds, and gives what it yields."""
        outer, order = self._guard, reverse_postorder(region.entry)
        ways: dict[Block, list[tuple[Term, Sequence[Term]]]] = {region.entry: [(TRUE, arguments)]}
        leaving: list[tuple[Term, Sequence[Term]]] = []
        for place, block in enumerate(order):
            reached = _joined([way for way, _ in ways[block]])
            self._guard = outer & test & reached
            self._values.update(zip(block.arguments, _one_of(ways[block]), strict=True))
            for op in block.ops[:-1]:
                self._solver.check_time()
                self._values.update(zip(op.results, self._results(op), strict=True))
                for value in op.results if not op.attributes.keys().isdisjoint(HINTS) else ():
                    self._hints(op, value, self._values[value], op.attr)
            end = block.terminator
            for index, taken in enumerate(self._branches(end)):
                if end.successors[index] in order[: place + 1]:
                    raise NotModelled(end, "it makes a loop out of branches")
                sent = [self._values[value] for value in end.successor_operands(index)]
                ways.setdefault(end.successors[index], []).append((reached & taken, sent))
            if not end.successors:
                leaving.append((reached, [self._values[value] for value in end.operands]))
        self._guard = outer
        return _one_of(leaving)

    def _branches(self, end: Operation) -> list[Term]:
        if is_opaque(end):
            raise NotModelled(end, "nothing is known of this op")
        if end.name == "cf.cond_br":
            return [test := self._values[end.operands[0]], ~test]
        if end.name == "cf.switch":
            flag, bits = self._values[end.operands[0]], bit_width(end.operands[0].type) or 64
            cases = [equal(flag, _integer(n, bits)) for n in end.attr("case_values", ())]
            if len(set(end.attr("case_values", ()))) < len(cases):
                raise NotModelled(end, "it has a case twice")
            return [~terms.any_of(*cases), *cases]
        return [TRUE] * len(end.successors)

    def _results(self, op: Operation) -> Sequence[Term]:
        operands = [self._values[value] for value in op.operands]
        if any(isinstance(value.type, VectorType) for value in (*op.operands, *op.results)):
            raise NotModelled(op, "vector types are not modelled")
        match op.name:
            case "scf.if":
                tests = operands[0], ~operands[0]
                arms = zip(op.regions, tests, strict=False)
                sides = [self._region(arm, (), test) for arm, test in arms if arm.blocks]
                return _one_of(list(zip(tests, sides, strict=False)))
            case "scf.execute_region":
                return self._region(op.regions[0], (), TRUE)
            case "scf.for":
                return self._for(op, operands)
            case "scf.while":
                return self._while(op, operands)
            case "tt.call":
                for function in self._module.functions:
                    if function.name == op.attr("callee") and function.body.blocks:
                        return self._call(function, operands)
                raise NotModelled(op, "the function that it calls has no body here")
            case "llvm.intr.assume":
                self._claim(op, operands[0], Grounds.LEGAL, "what it assumes may be false")
                return []
        if op.name in _SCHEDULING:
            return []
        if any(map(is_opaque, op.walk())):
            raise NotModelled(next(filter(is_opaque, op.walk())), "nothing is known of this op")
        if op.regions and not (op.name in _COMBINING and is_pure(op)):
            raise NotModelled(op, "its regions are not modelled")
        if signatures.plain_name(op) in _ACCESSES and (reach := self._reach(op)):
            return self._access(op, reach)
        found = [self._computed(op, operands, value) for value in op.results if is_pure(op)]
        if found and None not in found:
            return list(filter(None, found))
        return self._action(op)

    def _symbol(self, type_: Type) -> Symbol:
        self._symbols.append(Symbol.like(type_))
        return self._symbols[-1]

    def _claim(self, op: Operation, test: Term, grounds: Grounds, fault: str) -> None:
        if test is not TRUE:
            self.steps.append(Claim(op, self._guard, test, grounds, fault))

    def _hints(
        self, op: Operation, value: Value, term: Term, hints: Callable[[str], object]
    ) -> None:
        def inferred_run(axis: int) -> int:
            return self._axes[value].contiguity[axis]

        self.steps += claims.of_hints(op, self._guard, value, term, hints, inferred_run)

    def _action(self, op: Operation) -> list[Term]:
        used: list[Value] = []
        signature, order = signatures.of_op(op, {}, used), Order.WRITES
        if op.name.startswith("ttg.local_") and op.name not in (
            "ttg.local_barrier",
            "ttg.local_load",
        ):
            order = Order.LOCAL
        elif only_reads(op):
            order = Order.FREE if is_pure(op) else Order.READS
        results = [self._symbol(value.type) for value in op.results]
        operands = [self._values[value] for value in used]
        self.steps.append(Action(op, self._guard, signature, order, operands, results))
        return [symbol.element for symbol in results]

    def _at(self, value: Value, index: Sequence[Term]) -> Term:
        places = dict(zip(lanes(shape_of(value.type)), index, strict=True))
        return substituted(self._values[value], places)

    def _computed(self, op: Operation, operands: list[Term], result: Value) -> Term | None:
        index = lanes(shape_of(result.type))
        match op.name:
            case "arith.constant":
                return _constant(op)
            case "tt.make_range":
                return terms.wrap(index[0] + int(op.attr("start")), 32)
            case "tt.get_program_id":
                return self._launches.ids["xyz".index(op.attr("axis"))]
            case "tt.get_num_programs":
                return self._launches.last["xyz".index(op.attr("axis"))] + 1
            case "tt.reduce" if op.operands[0].type.shape[axis := op.attr("axis")] == 1:
                return self._at(op.operands[result.index], (*index[:axis], ZERO, *index[axis:]))
            case "arith.select":
                return choose(*operands)
            case "tt.elementwise_inline_asm":  # It may read the thread's number, or other lanes.
                return None
        if not any(shape_of(value.type) for value in (*op.operands, result)) and not is_elementwise(
            op
        ):
            return terms.unknown(
                (signatures.of_op(op, {}, []), result.index),
                operands,
                *Symbol.like(result.type).limits,
            )
        if not op.attr("allow_reorder") and (moved := moved_from(Element(result, index, Scope()))):
            return _one_of([(test, [self._at(it.value, it.lane)]) for test, it in moved])[0]
        return self._applied(op, operands, result) if is_elementwise(op) and operands else None

    def _applied(self, op: Operation, operands: list[Term], result: Value) -> Term:
        bits, result_bits = (bit_width(value.type) or 64 for value in (op.operands[0], result))
        unknown = terms.unknown(
            signatures.of_elementwise(op, result), operands, *limits_of(result.type)
        )
        if bits == result_bits == idioms.BITS:
            self._divisions.note(op.name, operands)
        if op.name in EXACT:
            if bits > 64 and op.name in SHIFTS:
                raise NotModelled(op, "shifts of over 64 bits are not modelled")
            for claim in claims.of_arithmetic(op, operands):
                self._claim(op, *claim)
            found = result_term(op.name, operands, bits, result_bits)
            plain = self._divisions.find(found) if result_bits == idioms.BITS else None
            if plain and self._takes_idioms:
                self._claim(op, ~equal(plain[1], 0), Grounds.LEGAL, claims.BY_ZERO)
                found = plain[0]
            is_defined = claims.is_short(operands[1], bits) if op.name in SHIFTS else TRUE
            return choose(is_defined, found, unknown)
        if op.name == "arith.cmpi":
            return comparison_term(op.attr("predicate"), operands[0], operands[1], bits)
        if op.name == "tt.mulhiui" and bits > 1:
            return idioms.high_half(operands[0], operands[1], bits)
        if op.name == "tt.addptr":
            offset = -operands[1] if bit_width(op.operands[1].type) == 1 else operands[1]
            return terms.wrap(operands[0] + offset * width_of(result), 64)
        return operands[0] if op.name in _SAME_BITS and bits == result_bits else unknown

    def _reach(self, op: Operation) -> Reach | None:
        """None for an access through a block pointer."""
        pointer, offsets, mask = (
            op.operand("ptr") or op.operands[0],
            op.operand("offsets"),
            op.operand("mask"),
        )
        if getattr(pointer.type.scalar, "pointee", pointer.type).shape:
            return None
        places, width = offsets or pointer, width_of(pointer)
        found = Reach(
            shape_of(places.type),
            width,
            self._values[pointer],
            self._values[mask] if mask else TRUE,
        )
        self.steps += claims.of_vectors(op, self._guard, places, self._values[places], found.mask)
        if offsets is None:
            return found
        place = terms.modulo(self._values[offsets] * width, 2**32)
        address = terms.wrap(found.address + place, 64)
        in_range = at_most(place + width, BUFFER_BYTES)
        is_near = in_range & at_most(2**31 - _VECTOR_BYTES, place)
        return Reach(found.shape, width, address, found.mask, in_range, is_near, found.address)

    def _access(self, op: Operation, reach: Reach) -> list[Term]:
        name, pointer = signatures.plain_name(op), (op.operand("ptr") or op.operands[0]).type.scalar
        other = self._values[given] if (given := op.operand("other")) else ZERO
        results = [self._symbol(value.type) for value in op.results]
        is_open = given is None and op.operand("offsets") is None and reach.mask is not TRUE
        if name == "tt.load" and not signatures.is_volatile(op):
            undefined = self._symbol(op.result.type) if is_open else None
            other = choose(reach.mask, ZERO, undefined.element if undefined else other)
            self.steps.append(Load(op, self._guard, reach, other, results[0], undefined))
            return [results[0].element]
        signature = signatures.of_access(op, pointer, reach.shape)
        action = Action(op, self._guard, signature, Order.WRITES, [], results, reach)
        action.stored = [
            self._values[v] for n in ("cmp", "val", "value") for v in op.operand_group(n)
        ]
        self.steps.append(action)
        if name == _COPY:
            target = op.operand("dest") or op.operands[1]
            action.signature = signature, target.type
            action.operands = [self._values[target], choose(reach.mask, ZERO, other)]
            action.skips = ~reach.mask if is_open else FALSE
        elif results:
            action.results.append(undefined := self._symbol(op.result.type))
            return [
                choose(reach.is_active, results[0].element, other if given else undefined.element)
            ]
        return [symbol.element for symbol in results]

    def _for(self, op: Operation, operands: list[Term]) -> list[Term]:
        bits, (start, stop, step) = bit_width(op.operands[0].type) or 64, operands[:3]
        if bits == 1:
            raise NotModelled(op, "a loop that counts in i1 is not modelled")
        most = (1 << bits - (not op.attr("unsignedCmp"))) - 1
        if op.attr("unsignedCmp"):
            start, stop, step = (terms.as_unsigned(bound, bits) for bound in operands[:3])
        runs, stride = less(start, stop), terms.maximum(step, TRUE)
        count = terms.divide(terms.maximum(stop - start + stride - 1, ZERO), stride)
        self._claim(op, implies(runs, less(0, step)), Grounds.LEGAL, "its step may not be positive")
        ends = implies(runs, at_most(start + count * stride, most))
        self._claim(op, ends, Grounds.LEGAL, "its counter may overflow")
        if count.value == 0:
            return operands[3:]
        if count.value == 1:
            return self._region(op.regions[0], [operands[0], *operands[3:]], TRUE)
        trip = terms.variable(object(), 0, count.high)
        loop = Loop(op, self._guard, trip, count, TRUE, [])
        if start.value is None:
            self._symbols.append(symbol := Symbol((), (start.low, start.high)))
            loop.start, start = (symbol, start), symbol.element
        loop.counter = counter = start + trip * stride
        loop.goes_on = less(counter, stop)

        def run(arguments: list[Term]) -> tuple[list[Term], list[Term]]:
            own = terms.wrap(counter, bits) if op.attr("unsignedCmp") else counter
            return self._region(op.regions[0], [own, *arguments], TRUE), arguments

        return self._loop(loop, op.regions[0].entry.arguments[1:], operands[3:], run)

    def _while(self, op: Operation, operands: list[Term]) -> list[Term]:
        self._symbols.append(count := Symbol((), (0, _MOST_TRIPS)))
        loop = Loop(
            op, self._guard, terms.variable(object(), 0, _MOST_TRIPS), count.element, TRUE, []
        )

        def run(arguments: list[Term]) -> tuple[list[Term], list[Term]]:
            loop.goes_on, *sent = self._region(op.regions[0], arguments, TRUE)
            return self._region(op.regions[1], sent, loop.goes_on), sent

        return self._loop(loop, op.regions[0].entry.arguments, operands, run)

    def _loop(
        self,
        loop: Loop,
        arguments: Sequence[Value],
        initial: Sequence[Term],
        run: Callable[[list[Term]], tuple[list[Term], list[Term]]],
    ) -> list[Term]:
        """`run` takes a trip's arguments, and gives the next one's and the loop's results."""
        outer, first = self.steps, len(self._symbols)
        symbols = [self._symbol(value.type) for value in arguments]
        self.steps, self._guard = loop.body, TRUE
        following, results = run([symbol.element for symbol in symbols])
        self.steps, self._guard, loop.own = outer, loop.guard, set[Hashable](self._symbols[first:])
        loop.arguments = {
            row[0]: Carried(*row)
            for row in zip(symbols, arguments, initial, following, strict=True)
        }
        recurrences.solve(loop)
        self._symbols += [carried.symbol for carried in loop.carried]
        self.steps.append(loop)
        found = []
        for value, term in zip(loop.op.results, results, strict=True):
            if loop.is_closed(term := recurrences.expanded(term, loop)):
                found.append(substituted(term, {loop.trip: loop.count}))
            else:
                loop.exits.append((symbol := self._symbol(value.type), term))
                found.append(symbol.element)
        return found


def _one_of(cases: Sequence[tuple[Term, Sequence[Term]]]) -> list[Term]:
    """The values of the one case whose test holds."""
    found = list(cases[-1][1])
    for test, values in cases[:-1]:
        found = [choose(test, own, rest) for own, rest in zip(values, found, strict=True)]
    return found


def _joined(tests: list[Term]) -> Term:
    """Their disjunction. What they share stays outside, so that two arms come together again."""
    shared = set.intersection(*({*test.parts} if test.kind == "all" else {test} for test in tests))
    return terms.all_of(
        *shared, terms.any_of(*(substituted(t, dict.fromkeys(shared, TRUE)) for t in tests))
    )


def _integer(number: int, bits: int) -> Term:
    return constant(number & 1) if bits == 1 else terms.wrap(constant(number), bits)


def _constant(op: Operation) -> Term | None:
    given = op.attributes["value"]
    item = given.splat if isinstance(given, DenseAttr) else given
    if isinstance(item, IntAttr):
        return _integer(item.value, bit_width(op.result.type) or 64)
    if not isinstance(item, FloatAttr):
        return None
    is_zero = item.bits == 0 or (item.bits is None and item.value.hex() == "0x0.0p+0")
    return ZERO if is_zero else terms.unknown(signatures.of_float(item), (), *limits_of(item.type))
