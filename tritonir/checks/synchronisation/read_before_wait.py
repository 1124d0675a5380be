"""A read of data that may not have arrived."""

from functools import partial

from tritonir.checks.synchronisation.rehearsal import outcomes
from tritonir.interpreter.synchronisation.reports import READ_BEFORE_WAIT as RULE

EXPLANATION = """Shared memory, tensor memory or the result of an asynchronous dot is read, and no
wait shows that the copy, dot or partition that writes it is done. It needs a launch."""
check = partial(outcomes, RULE)
