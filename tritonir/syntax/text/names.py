"""Gives every value and block a name that is unique where it is visible.

Values that were read from the file keep theirs, so that untouched lines stay as they are. A new or
cloned value gets its hint if that is free, and otherwise a name that the module has nowhere.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import count

from tritonir.ir import Block, Region, Value
from tritonir.syntax.text.scanner import NAME, pattern

_is_name = pattern(NAME).fullmatch


class Names(dict[Value, str]):
    def __missing__(self, value: Value) -> str:
        # Only invalid IR gets here, and it is printed in order to be looked at.
        return f"<<undefined {value.name or 'value'}>>"


def name_values(region: Region) -> Names:
    namer = _Namer()
    namer.visit(region)
    namer.name_the_rest()
    return namer.names


def results_text(names: Sequence[str]) -> str:
    """`%a, %b:2 = ` for the names a, b#0 and b#1."""
    sizes: dict[str, int] = {}
    for name in names:
        base = name.partition("#")[0]
        sizes[base] = sizes.get(base, 0) + 1
    listed = (f"%{base}" if size == 1 else f"%{base}:{size}" for base, size in sizes.items())
    return ", ".join(listed) + " = "


def name_blocks(region: Region) -> dict[Block, str]:
    names: dict[Block, str] = {}
    taken = set()
    for block in region.blocks:
        if block.name and block.name not in taken and _is_name(block.name):
            names[block] = block.name
            taken.add(block.name)
    fresh = (name for number in count() if (name := f"bb{number}") not in taken)
    return {block: names.get(block) or next(fresh) for block in region.blocks}


def _is_original(value: Value) -> bool:
    source = value.owner.source
    return source is not None and (source.op if value.op else source.block) is value.owner


def _runs(results: list[Value]) -> list[list[Value]]:
    """An op's results, split into those that share a name, as in `%a, %b:2`."""
    runs: list[list[Value]] = []
    for value in results:
        base, _, index = (value.name or "#?").partition("#")
        if index in ("", "0"):
            runs.append([value])
        elif runs and index == str(len(runs[-1])) and runs[-1][0].name == f"{base}#0":
            runs[-1].append(value)
        else:
            return [results]
    return runs


def _hint(run: list[Value]) -> str:
    hint = (run[0].name or "").partition("#")[0]
    if hint and not _is_name(hint):
        return re.sub(r"^(?=\d)|[^\w$.]", "_", hint, flags=re.ASCII)
    return hint


class _Namer:
    def __init__(self) -> None:
        self.names = Names()
        self._visible: dict[str, list[Value]] = {}
        self._defined: list[str] = []
        self._unnamed: list[list[Value]] = []

    def visit(self, region: Region) -> None:
        visible, names = self._visible, self.names
        outer = len(self._defined)
        for block in region.blocks:
            for argument in block.arguments:
                self._claim([argument])
            op = block.first
            while op:
                for inner in op.regions:
                    self.visit(inner)
                results = op.results
                if len(results) == 1:
                    name = results[0].name
                    if name and name not in visible and _is_name(name):
                        visible[name], names[results[0]] = results, name
                        self._defined.append(name)
                    else:
                        self._claim(results)
                elif results:
                    for run in _runs(results):
                        self._claim(run)
                op = op.next
        for name in self._defined[outer:]:
            visible.pop(name, None)
        del self._defined[outer:]

    def _claim(self, run: list[Value]) -> None:
        name = _hint(run)
        holder = self._visible.get(name)
        if not name or (holder and (_is_original(holder[0]) or not _is_original(run[0]))):
            self._unnamed.append(run)
            return
        if holder:
            self._unnamed.append(holder)
        self._visible[name] = run
        self._defined.append(name)
        self._assign(run, name)

    def _assign(self, run: list[Value], name: str) -> None:
        for index, value in enumerate(run):
            self.names[value] = name if len(run) == 1 else f"{name}#{index}"

    def name_the_rest(self) -> None:
        if not self._unnamed:
            return
        taken = {name.partition("#")[0] for name in self.names.values()}
        counters: dict[str, int] = {}
        for run in self._unnamed:
            hint = _hint(run)
            prefix = f"{hint}_" if hint and not hint.isdigit() else ""
            number = counters.get(prefix, 0)
            while f"{prefix}{number}" in taken:
                number += 1
            counters[prefix] = number
            taken.add(f"{prefix}{number}")
            self._assign(run, f"{prefix}{number}")
