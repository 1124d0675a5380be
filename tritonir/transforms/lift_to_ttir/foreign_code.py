"""Assembly and external calls that can tell which thread holds an element."""

from __future__ import annotations

import re

from tritonir.ir import Operation
from tritonir.transforms.lift_to_ttir.values import cannot_lift

_KNOWS_ITS_THREAD = (
    # PTX, and NVVM's intrinsics
    r"(?:%|sreg\.)(?:n?tid|laneid|n?warpid|lanemask)"
    r"|\b(?:shfl|vote|redux|match|elect|activemask|w?mma|wgmma|(?:ld|st|mov)matrix|tcgen05)\b"
    r"|\.shared\b"
    # AMD's instructions, intrinsics and library
    r"|\bds[_.]|read(?:first)?lane|writelane|permlane|mbcnt|ballot|workitem|mfma|wmma|dpp"
    r"|quad_perm|\brow_|\bwave_|\bexec\b|__ockl_(?:wf|lane|activelane|get_local)"
)


def check_is_elementwise(op: Operation) -> None:
    if op.name in ("tt.elementwise_inline_asm", "tt.extern_elementwise"):
        code = op.attr("asm_string") or op.attr("symbol", "")
        if found := re.search(_KNOWS_ITS_THREAD, code):
            why = f"with '{found[0]}' its result depends on which thread holds each element"
            raise cannot_lift(op, why)
