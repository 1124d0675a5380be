"""Gives the tiles and loop iterations that lie inside their tensor a version with no edge mask.

A mask such as `offsets < n` with an odd `n` keeps every tile from using vectors, though only the
last is cut. The interior version is chosen by a scalar test, so it is right for any size.
"""

from __future__ import annotations

from tritonir.analysis.flow.loops import compares_signed, loop_bounds
from tritonir.analysis.integers.axis_info import AxisAnalysis
from tritonir.analysis.launch.sample_bounds import SampleBounds
from tritonir.dialects import moves_elements
from tritonir.ir import Block, Operation, Region, Value
from tritonir.launches.polynomials import Polynomial
from tritonir.rewrite import Builder, clone, constant_value
from tritonir.transforms.accelerate.dependence import Dependence
from tritonir.transforms.accelerate.edges import Edge, all_inside, all_of, narrowing_edges
from tritonir.transforms.accelerate.subject import Subject

REASONS = {
    "interior-loop": "All but a loop's last iteration run in a copy with no edge mask.",
    "interior-tile": "Tiles that lie inside the tensor run a copy of the code with no edge mask.",
}
_MOST_OPS_COPIED = 4000


def split_loops(subject: Subject) -> None:
    function = subject.function
    innermost = [op for op in function.walk("scf.for") if len(op.walk("scf.for", "scf.while")) == 1]
    # Triton pipelines a loop of dots, and a second copy would need shared memory of its own.
    loops = [loop for loop in innermost if compares_signed(loop) and not _has_dot(loop)]
    if not loops:
        return
    known, axes, planned = subject.analyse(), AxisAnalysis(function), {}
    for loop in loops:
        step, dependence = constant_value(loop_bounds(loop)[2]), Dependence(loop)
        edges, clauses = [], set[Polynomial]()
        for edge in narrowing_edges(loop.walk(), axes, known.runs) if step and step > 0 else ():
            needs = dependence.linear_if(known.bounds, edge.counter, edge.limit)
            if needs is not None and edge.op.result in dependence.moving:
                edges.append(edge)
                clauses |= needs
        if edges and subject.ask(clauses):
            planned[loop] = edges
    for loop, edges in planned.items():
        if _split(loop, edges):
            subject.tell(loop, "converted", "interior-loop", "only its last iteration is masked")


def _split(loop: Operation, edges: list[Edge]) -> bool:
    """What is linear in the counter, and true in two iterations, is true in all between them."""
    build, (start, stop, step), dependence = (
        Builder.before(loop),
        loop_bounds(loop),
        Dependence(loop),
    )
    span = build.binary("arith.subi", build.binary("arith.subi", stop, start), _one(build, start))
    whole = build.binary("arith.muli", build.binary("arith.divui", span, step), step)
    last = build.binary("arith.addi", start, whole)
    tests = [build.compare("slt", start, stop), build.compare("slt", start, last)]
    for counter in (start, build.binary("arith.subi", last, step)):
        for edge in edges:
            there = dependence.copy_at(build, counter, edge.counter, edge.limit)
            rising, limit = (there.get(value, value) for value in (edge.counter, edge.limit))
            if (test := all_inside(build, edge._replace(counter=rising, limit=limit))) is None:
                return False
            tests.append(test)
    middle = build.select(all_of(build, tests), last, start)
    mapping: dict[Value, Value] = {}
    interior = build.insert(clone(loop, mapping))
    interior.set_operand(1, middle)
    loop.set_operands([middle, stop, step, *interior.results])
    for edge in edges:
        _make_true(mapping[edge.op.result], interior)
    return True


def version_tiles(subject: Subject) -> None:
    function = subject.function
    if _has_dot(function.op) or len(function.walk()) > _MOST_OPS_COPIED:
        return
    known, axes = subject.analyse(), AxisAnalysis(function)
    for block in function.body.blocks:
        edges = narrowing_edges((inner for op in block for inner in op.walk()), axes, known.runs)
        edges = [edge for edge in edges if edge.op.block is block]
        if edges := [edge for edge in edges if _can_be_full(subject, known.bounds, edge)]:
            _version(subject, block, edges)


def _can_be_full(subject: Subject, bounds: SampleBounds, edge: Edge) -> bool:
    """A tile that is wider than its row is never inside it."""
    least, limit = bounds.of(edge.counter).low, bounds.of(edge.limit).high
    room = subject.sample.evaluate(limit - least)
    return "l" not in edge.predicate or room >= max(edge.counter.type.shape)


def _version(subject: Subject, block: Block, edges: list[Edge]) -> None:
    ops = block.ops
    start = max((edge.op for edge in edges), key=ops.index)
    build = Builder.after(start)
    tests = {edge: test for edge in edges if (test := all_inside(build, edge))}
    if not tests:
        return
    moved, end = ops[ops.index(start) + 1 : -1], ops[-1]
    inside = {inner for op in moved for inner in op.walk()}
    needed = [v for op in moved for v in op.results if not inside.issuperset(v.users)]
    users = {value: [user for user in value.users if user not in inside] for value in needed}
    interior, original = Block(), Block()
    operands = {"condition": all_of(build, list(tests.values()))}
    regions = Region([interior]), Region([original])
    branch = Builder.before(end).op("scf.if", operands, [v.type for v in needed], regions=regions)
    into = Builder.at_end(interior)
    mapping = {edge.op.result: into.constant(1, edge.op.result.type) for edge in tests}
    for op in ops[: ops.index(start)]:  # Masks that are already put together from the edges.
        is_mask = op.name == "arith.andi" or moves_elements(op)
        if is_mask and not mapping.keys().isdisjoint(op.operands):
            into.insert(clone(op, mapping))
    for op in moved:
        into.insert(clone(op, mapping))
        original.insert(op)
    into.op("scf.yield", {"results": [mapping[value] for value in needed]})
    Builder.at_end(original).op("scf.yield", {"results": needed})
    for value, result in zip(needed, branch.results, strict=True):
        for user in users[value]:
            user.replace_operand(value, result)
    for edge in tests:
        subject.tell(
            edge.op, "converted", "interior-tile", "only tiles at the edge are masked by it"
        )


def _has_dot(op: Operation) -> bool:
    return bool(op.walk("tt.dot", "tt.dot_scaled"))


def _one(build: Builder, like: Value) -> Value:
    return build.constant(1, like.type)


def _make_true(test: Value, scope: Operation) -> None:
    test.replace_uses_with(Builder.before(scope).constant(1, test.type))
