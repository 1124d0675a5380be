"""For a buffer with bank conflicts: the better layout, as text to paste."""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tritonir.analysis.performance.bank_conflicts import AccessModel, BufferAccess
from tritonir.analysis.performance.buffers import shared_buffers
from tritonir.analysis.performance.swizzles import Repair, repair_of
from tritonir.ir import Module, Operation, Value
from tritonir.layouts import SharedAccess
from tritonir.layouts.gluon import as_gluon
from tritonir.syntax.text.source import FileSource
from tritonir.targets import Target, target_of


class Remedy(NamedTuple):
    """`texts` has what to type, by where it goes: IR, Gluon, Triton or Shell."""

    allocation: Operation
    layout: str
    accesses: dict[Operation, tuple[SharedAccess, SharedAccess]]
    texts: dict[str, str]

    @property
    def buffer(self) -> Value:
        return self.allocation.result


def remedies(module: Module, target: Target, uses: Sequence[BufferAccess]) -> list[Remedy]:
    colliding = {use.buffer for use in uses if use.access and use.access.ways > 1}
    model = AccessModel(module, target)
    repairs = {
        buffer.allocation: repair
        for buffer in shared_buffers(module)
        if colliding.intersection(buffer.views)
        and (repair := repair_of(buffer, model, module.version))
    }
    aliases, found = _alias_lines(module, list(repairs.values())), []
    for allocation, repair in repairs.items():
        lines = dict.fromkeys(aliases.get(view.type.encoding) for view in repair.views)
        is_for_the_pass = repair.by_pass and target == target_of(module)
        command = f"tritonir-opt --optimize-swizzle {shlex.quote(module.filename)}"
        texts = {
            "IR": None not in lines and "\n".join(filter(None, lines)),
            "Shell": is_for_the_pass and None in lines and command,
            "Gluon": as_gluon(repair.layout),
            "Triton": is_for_the_pass and 'tritonir.use_passes("optimize-swizzle")',
        }
        layout = str(repair.layout.to_attribute(module.version))
        usable = {where: text for where, text in texts.items() if isinstance(text, str)}
        found.append(Remedy(allocation, layout, repair.accesses, usable))
    return found


def _alias_lines(module: Module, repairs: list[Repair]) -> dict[object, str]:
    """A new definition for each alias whose every value can take the same new layout."""
    wanted = {
        view: str(layout.to_attribute(module.version))
        for repair in repairs
        if repair.by_pass
        for view, layout in repair.views.items()
    }
    choices: dict[object, set[str | None]] = defaultdict(set)
    for value in (value for op in module.walk() for value in op.defined_values):
        choices[value.type.encoding].add(wanted.get(value))
    names: dict[object, list[str]] = defaultdict(list)
    for alias in module.source.aliases if isinstance(module.source, FileSource) else []:
        names[alias.value].append(alias.name)
    return {
        old: "\n".join(f"{name} = {new}" for name in names[old])
        for old, (new, *others) in choices.items()
        if new and not others and old in names
    }
