"""The dominator tree of a region with several blocks, by Cooper, Harvey and Kennedy's method.

networkx has one, but importing it takes longer than reading and rewriting a kernel.
"""

from __future__ import annotations

from tritonir.ir import Block, Operation, Region, Value


class Dominance:
    """Remembers the order of ops and blocks that it has looked at."""

    def __init__(self) -> None:
        self._places: dict[Operation, int] = {}
        self._parents: dict[Region, dict[Block, Block]] = {}

    def dominates(self, first: Value | Operation, user: Operation) -> bool:
        """Whether a value is always made, or an op has always finished, before `user` starts."""
        op, home = first if isinstance(first, Operation) else first.op, first.block
        if home is None or home.region is None:
            return False
        within = (o for o in (user, *user.ancestors()) if o.block and o.block.region is home.region)
        beside = next(within, None)
        if beside is None or beside.block is not home:
            return beside is not None and self._is_above(home, beside.block, home.region)
        if beside not in self._places:
            self._places.update((each, place) for place, each in enumerate(home))
        return op is None or self._places[op] < self._places[beside]

    def _is_above(self, upper: Block, block: Block | None, region: Region) -> bool:
        if region not in self._parents:
            tree = dominator_tree(region).items()
            self._parents[region] = {child: above for above, below in tree for child in below}
        while block is not None and block is not upper:
            block = self._parents[region].get(block)
        return block is upper


def dominator_tree(region: Region) -> dict[Block, list[Block]]:
    """For each block that the entry reaches, those that it dominates immediately."""
    order = reverse_postorder(region.entry)
    rank = {block: index for index, block in enumerate(order)}
    predecessors: list[list[int]] = [[] for _ in order]
    # The latest predecessor first, which keeps a long chain of early exits linear.
    for block in reversed(order):
        for successor in successors_of(block):
            predecessors[rank[successor]].append(rank[block])
    parents = {0: 0}
    changed = True
    while changed:
        changed = False
        for index in range(1, len(order)):
            first, *others = (each for each in predecessors[index] if each in parents)
            for other in others:
                first = _common_ancestor(parents, first, other)
            changed |= parents.get(index) != first
            parents[index] = first
    children: dict[Block, list[Block]] = {block: [] for block in order}
    for index in range(1, len(order)):
        children[order[parents[index]]].append(order[index])
    return children


def successors_of(block: Block) -> tuple[Block, ...]:
    return block.last.successors if block.last else ()


def reverse_postorder(entry: Block) -> list[Block]:
    order, seen = [], {entry}
    path = [(entry, iter(successors_of(entry)))]
    while path:
        block, pending = path[-1]
        successor = next((each for each in pending if each not in seen), None)
        if successor is None:
            order.append(block)
            path.pop()
        else:
            seen.add(successor)
            path.append((successor, iter(successors_of(successor))))
    return order[::-1]


def _common_ancestor(parents: dict[int, int], left: int, right: int) -> int:
    while left != right:
        if left > right:
            left = parents[left]
        else:
            right = parents[right]
    return left
