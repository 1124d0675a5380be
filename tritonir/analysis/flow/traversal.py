"""Post-order evaluation without recursion, since chains of ops can be as long as a function."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)
Result = TypeVar("Result")


def evaluate_after_inputs(
    root: Node,
    results: dict[Node, Result],
    inputs: Callable[[Node], Iterable[Node]],
    evaluate: Callable[[Node], Result],
) -> Result:
    """Fill `results` for `root` and all that it needs. `inputs` must have no cycle."""
    pending = [(root, False)]
    while pending:
        node, is_ready = pending.pop()
        if node in results:
            continue
        if is_ready:
            results[node] = evaluate(node)
        else:
            pending.append((node, True))
            pending += [(item, False) for item in inputs(node) if item not in results][::-1]
    return results[root]
