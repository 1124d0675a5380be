"""Rewrites a module for another Triton version. Spellings of ops are left to the printer."""

from __future__ import annotations

import contextlib
from collections import Counter
from dataclasses import dataclass
from typing import Any, ClassVar

from tritonir.diagnostics import TritonIRError
from tritonir.dialects.table import VERSIONS, version_text
from tritonir.ir import Attribute, Module, Operation, UnitAttr, Version, i1
from tritonir.rewrite.substitute import substitute_in
from tritonir.syntax.text.source import FileSource
from tritonir.transforms.framework.base import Pass, PassContext, Remark
from tritonir.transforms.migrate.buffers import migrate_buffer_accesses
from tritonir.transforms.migrate.mfma import choose_depths
from tritonir.transforms.migrate.ops import migrate_ops
from tritonir.transforms.migrate.step import Step
from tritonir.transforms.migrate.subviews import migrate_subviews
from tritonir.transforms.migrate.types import NoCounterpart, TypeMigration

__all__ = ["migrate"]


def migrate(module: Module, version: Version | str) -> list[Remark]:
    """Rewrite `module` in place for that Triton, such as `"3.9"` or `(3, 9)`.

    Returns a remark for each change that is not exact, such as a dropped hint. A construct with no
    counterpart raises a `TritonIRError` that names the op, and leaves the module half changed.
    """
    context = PassContext()
    Migrate(parse_version(version)).run(module, context)
    return context.remarks


def parse_version(version: Version | str) -> Version:
    """A patch number, as in `3.6.0`, makes no difference."""
    text = version if isinstance(version, str) else version_text(version)
    known = {version_text(each): each for each in VERSIONS}
    found = known.get(".".join(text.strip().split(".")[:2]))
    if found is None:
        raise TritonIRError(f"unknown Triton version '{text}'; there are {', '.join(known)}")
    return found


@dataclass(frozen=True)
class Migrate(Pass):
    """Write the module for another Triton version."""

    name = "triton-version"
    reasons: ClassVar = {
        "inexact-migration": "That Triton lacks something, which was dropped or approximated.",
    }
    version: Version

    def run(self, module: Module, context: PassContext) -> None:
        inexact: Counter[str] = Counter()

        def note(op: Operation, message: str) -> None:
            context.remarks.append(self.remark(op, "note", message, reason="inexact-migration"))
            inexact[message] += 1

        step = Step(module, self.version, note)
        depths = choose_depths(step) if self.version >= (3, 6) else {}
        migrate_buffer_accesses(step)
        migrate_subviews(step)
        migrate_ops(step)
        _migrate_types(step, TypeMigration(step, depths))
        module.version = self.version
        context.summaries += [
            f"for Triton {version_text(self.version)}: {message} ({count} op{'s' * (count > 1)})"
            for message, count in inexact.items()
        ]


def _migrate_types(step: Step, substitute: TypeMigration) -> None:
    source = step.module.source
    assert isinstance(source, FileSource)
    for op in step.module.walk():
        try:
            substitute_in(op, substitute)
            for term in ((op.source and op.source.template.opaque_terms) or {}).values():
                substitute(term)
        except NoCounterpart as missing:
            raise step.refusal(op, *missing.args) from None

    def substitute_alias(term: Any) -> Any:
        with contextlib.suppress(NoCounterpart):
            return substitute(term)
        # No op uses this alias, but that Triton would still have to read its definition.
        return UnitAttr() if isinstance(term, Attribute) else i1

    source.replace_aliases(substitute_alias)
