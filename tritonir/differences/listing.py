"""A kernel's machine instructions, each with its line of Python and the loops that it is in."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Iterator
from pathlib import PurePath
from typing import NamedTuple

import networkx

from tritonir.differences.facts import NOWHERE, Line

_AMD = re.compile(
    r"^(?:\t(?P<opcode>[a-z]\w*?)(?:_e32|_e64)?\b(?P<rest>.*)"
    r"|(?P<label>\.LBB\w+):|\t\.loc\t.*?; (?P<at>.*))",
    re.MULTILINE,
)
_SASS = re.compile(
    r"^(?:[ \t]+/\*[0-9a-f]+\*/\s+(?P<guard>@\S+\s+)?(?P<opcode>[A-Z][\w.]*)(?P<rest>.*)"
    r"|(?P<label>\.L_\w+):|(?P<at>(?:\s*//## .*\n)+))",
    re.MULTILINE,
)
_PLACE = re.compile(r'"([^"]+)", line (\d+)|([^\s:]+):(\d+):\d+')
_TARGET = re.compile(r"\.L(?:BB|_x_)\w+")
_JUMPS = ("s_branch", "s_cbranch", "s_setpc", "BRA")
_ENDS = ("s_branch", "s_setpc", "s_endpgm", "BRA", "EXIT", "RET")

Instruction = tuple[Line, str]


class Listing(NamedTuple):
    """`blocks` run straight through. Each of `loops` is a set of their numbers."""

    blocks: list[list[Instruction]]
    loops: list[set[int]]

    def instructions(self, loop: set[int]) -> Iterator[Instruction]:
        return (each for number in sorted(loop) for each in self.blocks[number])

    def by_line(self) -> dict[Line, Counter[tuple[str, int]]]:
        """Counts each opcode at each depth of loops."""
        depths = Counter(number for loop in self.loops for number in loop)
        found: dict[Line, Counter[tuple[str, int]]] = {}
        for number, block in enumerate(self.blocks):
            for (line, opcode), count in Counter(block).items():
                found.setdefault(line, Counter())[opcode, depths[number]] += count
        return found


def read_listing(text: str, known: Container[Line]) -> Listing:
    """From AMD's assembly or `nvdisasm`'s. Code from an unknown line goes to the last known one."""
    is_amd = ".amdgcn_target" in text
    blocks: list[list[Instruction]] = [[]]
    labels: dict[str, int] = {}
    jumps, stops, line, target = [], set(), NOWHERE, ""
    lines: dict[str, Line | None] = {}
    for found in (_AMD if is_amd else _SASS).finditer(text.partition(".amdgpu_metadata")[0]):
        opcode, rest, label, at = found.group("opcode", "rest", "label", "at")
        if at:
            if at not in lines:
                lines[at] = next((each for each in _places(at) if each in known), None)
            line = lines[at] or line
        elif label:
            labels[label] = len(blocks)
            blocks.append([])
        elif opcode and opcode != "NOP":
            blocks[-1].append((line, opcode))
            # A long jump on AMD names its target a few instructions earlier.
            if ".L" in rest and (named := _TARGET.search(rest)):
                target = named[0]
            if opcode.startswith(_JUMPS):
                jumps.append((len(blocks) - 1, target))
            if opcode.startswith(_ENDS) and (is_amd or not (found["guard"] or "," in rest)):
                stops.add(len(blocks) - 1)
            if opcode.startswith(_JUMPS + _ENDS):
                blocks.append([])
    edges = [(number, number + 1) for number in range(len(blocks) - 1) if number not in stops]
    edges += [(number, labels[label]) for number, label in jumps if label in labels]
    has_cycle = any(to <= start for start, to in edges)
    return Listing(blocks, _loops(networkx.DiGraph(edges)) if has_cycle else [])


def _places(text: str) -> Iterator[Line]:
    for quoted, number, bare, other in _PLACE.findall(text):
        yield Line(PurePath(quoted or bare).name, int(number or other))


def _loops(graph: networkx.DiGraph[int]) -> list[set[int]]:
    """A loop is a strongly connected part. Less the edges to its head, it shows its own loops."""
    loops = []
    for part in networkx.strongly_connected_components(graph):
        if len(part) > 1 or graph.has_edge(*[min(part)] * 2):
            head = min((n for n in part if not part.issuperset(graph.pred[n])), default=min(part))
            inside = networkx.DiGraph(
                [e for e in graph.edges(part) if e[1] in part and e[1] != head]
            )
            loops += [part, *_loops(inside)]
    return loops
