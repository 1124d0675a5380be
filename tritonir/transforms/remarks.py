"""Remarks as lines of text, and as JSON Lines."""

from __future__ import annotations

from typing import Any

from tritonir.diagnostics import Diagnostic, printable
from tritonir.transforms.framework.base import Remark

FORMAT_VERSION = 1


def as_diagnostic(remark: Remark) -> Diagnostic:
    """The remark on one line: where, what happened, why, and what to do."""
    position = f"{remark.position}: " if remark.position else ""
    outcome = remark.op_name if remark.status == "note" else f"{remark.status} {remark.op_name}"
    reason = f": {remark.diagnostic.message}" if remark.diagnostic.message else ""
    fix = f"; fix: {remark.fix}" if remark.fix else ""
    message = printable(position + outcome + reason + fix)
    return remark.diagnostic._replace(message=message, source_line=None)


def as_record(remark: Remark, triton_version: str) -> dict[str, Any]:
    place = remark.diagnostic
    return {
        "format_version": FORMAT_VERSION,
        "triton_version": triton_version,
        "pass": remark.pass_name,
        "status": remark.status,
        "op": remark.op_name,
        "function": remark.function,
        "file": place.file,
        "line": place.line,
        "column": place.column,
        "source": remark.position._asdict() if remark.position else None,
        "message": place.message,
        "reason": remark.reason,
        "blame": remark.blame,
        "fix": remark.fix,
    }
