"""A write to a buffer that something may still be using."""

from functools import partial

from tritonir.checks.synchronisation.rehearsal import outcomes
from tritonir.interpreter.synchronisation.reports import OVERWRITTEN as RULE

EXPLANATION = """Shared or tensor memory is written, and no wait shows that its earlier readers and
writers are done. It is a warning if a program ends while a TMA store may still read. It needs a
launch."""
check = partial(outcomes, RULE)
