"""Runs passes in order, and verifies the module after each."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable

from tritonir.diagnostics import TritonIRError
from tritonir.ir import Module
from tritonir.ir.collection import collecting_seldom
from tritonir.syntax import verify
from tritonir.transforms.framework.base import Pass, PassContext
from tritonir.transforms.framework.failures import reported
from tritonir.transforms.framework.registry import PassRegistry


@collecting_seldom()
def run_passes(
    module: Module,
    passes: str | Pass | Iterable[Pass | str],
    context: PassContext | None = None,
    *,
    verify_each: bool = True,
    before_each: Callable[[Pass], None] | None = None,
    after_each: Callable[[Pass, float], None] | None = None,
) -> PassContext:
    """Change `module` in place, and return the context, which holds the remarks.

    `passes` holds `Pass` objects, or text such as `"buffer-ops{guard=launch},cse"`. `after_each`
    also gets the seconds that the pass took. Any failure is a `TritonIRError`, after which
    the module may be half changed.
    """
    context = context or PassContext()
    pending = pass_instances(passes)
    if context.assumptions:
        from tritonir.transforms.guards.assume import add_assumptions

        add_assumptions(module, context.assumptions)
    for pass_ in pending:
        if before_each:
            before_each(pass_)
        start = time.perf_counter()
        with reported(f"pass '{pass_.name}' failed"):
            pass_.run(module, context)
            context.bind_conditions()
            seconds = time.perf_counter() - start
            if verify_each:
                _verify_after(pass_, module)
        if after_each:
            after_each(pass_, seconds)
    return context


def pass_instances(passes: str | Pass | Iterable[Pass | str]) -> list[Pass]:
    registry = PassRegistry()
    found: list[Pass] = []
    for item in [passes] if isinstance(passes, str | Pass) else passes:
        if isinstance(item, str):
            found += registry.parse_pipeline(item)
        elif isinstance(item, Pass):
            found.append(item)
        else:
            raise TypeError(f"expected a Pass instance or pipeline text, not {item!r}")
    return found


def _verify_after(pass_: Pass, module: Module) -> None:
    try:
        verify(module)
    except TritonIRError as error:
        notes = (*error.diagnostic.notes, f"the IR is invalid after the pass '{pass_.name}'")
        raise TritonIRError(error.diagnostic._replace(notes=notes)) from error
