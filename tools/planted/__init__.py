"""Kernels with one fault each, which `BUG=False` mends. `# here` marks where it may be reported.

They are model-written and model-labelled, after the kinds of bug that Triton's users report.
"""

import triton

from tools.planted import bounds, lanes, overflows, races  # noqa: F401
from tools.planted.cases import CASES
from tritonir import CheckError, check_kernel

__all__ = ["CASES", "report_on"]


def report_on(case, target, is_faulty):
    """Triton's buffer ops are on only where they are the fault."""
    rule, kernel, grid, args, constants = case
    with triton.knobs.amd.scope():
        triton.knobs.amd.use_buffer_ops = is_faulty and rule == "unsound-buffer-op"
        try:
            return check_kernel(kernel, grid, *args, target=target, BUG=is_faulty, **constants)
        except CheckError as failure:
            return failure.report
