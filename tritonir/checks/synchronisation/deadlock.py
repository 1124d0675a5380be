"""A wait that never returns."""

from functools import partial

from tritonir.checks.synchronisation.rehearsal import outcomes
from tritonir.interpreter.synchronisation.reports import DEADLOCK as RULE

EXPLANATION = """A wait on an mbarrier never returns, and the notes say who waits for what. Or, on
some schedule, a wait can miss its phase or a signal can count in the wrong one. Or a barrier is
used while it is not initialised. It needs a launch."""
check = partial(outcomes, RULE)
