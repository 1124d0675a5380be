"""A copy of a module, for questions whose answering would change it."""

from __future__ import annotations

from tritonir import syntax
from tritonir.ir import Module, Operation
from tritonir.targets import Target, target_of


def twin_of(module: Module, target: Target) -> tuple[Module, dict[Operation, Operation]]:
    """The copy, made out to be for `target`, and the original of each of its ops."""
    copy = syntax.parse(str(module), filename=module.filename, version=module.version)
    originals = dict(zip(copy.walk(), module.walk(), strict=True))
    # An edited module prints with other line numbers than its ops carry.
    for twin, original in originals.items():
        twin.line, twin.column = original.line, original.column
    if copy.op and target_of(copy) != target:
        copy.op.set_attribute("ttg.target", target.attribute)
    return copy, originals
