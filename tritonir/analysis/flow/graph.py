"""The def-use graph: one node per op and block argument, one edge per operand."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tritonir.dialects.flow import destinations
from tritonir.ir import Function, Module, Operation, Type, Value

if TYPE_CHECKING:
    import networkx

Node = Operation | Value
_CONTAINERS = ("builtin.module", "tt.func")


def to_networkx(scope: Module | Function) -> networkx.MultiDiGraph[Node]:
    """Nodes are the `Operation`s and block-argument `Value`s themselves.

    A node has `label` and `line`. An edge has the `value` that flows, and `operand`, its name at
    the user. What a yield or branch hands on is an edge with `carried=True`, so loops are cycles.
    """
    import networkx

    graph: networkx.MultiDiGraph[Node] = networkx.MultiDiGraph()
    ops = scope.walk()
    graph.add_nodes_from(
        (node, {"label": _label(node), "line": _line(node)}) for node in _nodes(ops)
    )
    graph.add_edges_from(_edges(ops))
    return graph


def to_graphviz(scope: Module | Function) -> str:
    """The same graph in the DOT language, with each op's regions in a box."""
    ops = scope.walk()
    nodes: list[Node] = [*ops, *(argument for op in ops for argument in _arguments(op))]
    numbers = {node: number for number, node in enumerate(nodes)}
    lines = ["digraph def_use {", '  node [shape=box, fontname="monospace"];']
    for top in scope.body if isinstance(scope, Module) else [scope.op]:
        lines += _declarations(top, numbers, "  ")
    for source, user, data in _edges(ops):
        style = "style=dashed" if data["carried"] else f"label={_quoted(data['operand'])}"
        lines.append(f"  n{numbers[source]} -> n{numbers[user]} [{style}];")
    return "\n".join([*lines, "}", ""])


def _nodes(ops: list[Operation]) -> Iterator[Node]:
    for op in ops:
        if op.name not in _CONTAINERS:
            yield op
        yield from _arguments(op)


def _arguments(op: Operation) -> list[Value]:
    return [value for region in op.regions for block in region.blocks for value in block.arguments]


def _edges(ops: list[Operation]) -> Iterator[tuple[Node, Node, dict[str, Any]]]:
    for op in ops:
        for position, (name, value) in enumerate(zip(op.operand_names, op.operands, strict=True)):
            data = {"value": value, "operand": name, "carried": False}
            yield value.op or value, op, data
            for receiver in _handed_to(op, position):
                if receiver.op is not op:
                    yield op, receiver.op or receiver, {**data, "carried": True}


def _handed_to(op: Operation, position: int) -> list[Value]:
    if op.name in ("tt.reduce", "tt.scan"):
        return [op.regions[0].entry.arguments[position - len(op.operands)]]
    if op.name in ("tt.reduce.return", "tt.scan.return") and op.parent:
        return [op.parent.results[position]]
    return destinations(op, position)


def _declarations(op: Operation, numbers: dict[Node, int], indent: str) -> list[str]:
    inner = indent + "  " * bool(op.regions)
    nodes: list[Node] = [op, *_arguments(op)]
    lines = [
        f"{inner}n{numbers[node]} [label={_quoted(_label(node))}"
        f"{', shape=ellipse' if isinstance(node, Value) else ''}];"
        for node in nodes
        if node is not op or op.name not in _CONTAINERS
    ]
    if not op.regions:
        return lines
    for region in op.regions:
        for block in region.blocks:
            lines += [line for child in block for line in _declarations(child, numbers, inner)]
    title = _quoted(op.attr("sym_name", op.name))
    opening = f"{indent}subgraph cluster_{numbers[op]} {{"
    return [opening, f"{inner}label={title};", *lines, f"{indent}}}"]


def _label(node: Node) -> str:
    if isinstance(node, Value):
        return f"%{node.name or 'arg'}: {_brief(node.type)}"
    if len(node.results) != 1:
        return node.name
    name = f"%{node.result.name} = " if node.result.name else ""
    return f"{name}{node.name}: {_brief(node.result.type)}"


def _line(node: Node) -> int:
    op = node if isinstance(node, Operation) else node.block and node.block.parent
    return op.line if op else 0


def _brief(type_: Type) -> str:
    return "".join(f"{size}x" for size in type_.shape) + str(type_.scalar)


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return '"' + "".join(char if char.isprintable() else " " for char in escaped) + '"'
