"""What every part of a migration knows: from where, to where, and how to report."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from tritonir.diagnostics import TritonIRError
from tritonir.dialects.table import Versions, version_text
from tritonir.ir import Module, Operation, Version
from tritonir.syntax.text.source import FileSource


def possible_versions(module: Module) -> Versions:
    """The Tritons that the module may be meant for."""
    file = module.source
    if isinstance(file, FileSource) and not module.is_version_set:
        return file.candidates
    return frozenset([module.version])


class Step:
    """One migration of one module. `note` tells the user of a change that is not exact."""

    def __init__(
        self, module: Module, target: Version, note: Callable[[Operation, str], None]
    ) -> None:
        self.module = module
        self.target = target
        self.note = note
        self.possible = possible_versions(module)
        # In doubt, the longest way is the one that misses no change.
        furthest = max(self.possible, key=lambda version: abs(version[1] - target[1]))
        self.source = target if target in self.possible else furthest

    @cached_property
    def has_async_waits(self) -> bool:
        return bool(self.module.walk("ttg.async_wait"))

    def rises_to(self, version: Version) -> bool:
        return self.source < version <= self.target

    def falls_below(self, version: Version) -> bool:
        return self.target < version <= self.source

    def refusal(self, op: Operation, construct: str = "", *notes: str) -> TritonIRError:
        subject = f"'{op.name}' {construct}".rstrip()
        message = f"{subject} has no counterpart in Triton {version_text(self.target)}"
        return op.error(message, *notes)


Rule = Callable[[Step, Operation], None]
RULES: dict[str, Rule] = {}


def rule(*op_names: str) -> Callable[[Rule], Rule]:
    """Register what must happen to these ops, beyond spelling them anew."""

    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(op_names, function))
        return function

    return register
