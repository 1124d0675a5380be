"""Turns what a failing Triton printed into one diagnostic on the user's file."""

from __future__ import annotations

import re
from collections.abc import Mapping

from tritonir import syntax
from tritonir.diagnostics import Diagnostic, TritonIRError, printable
from tritonir.ir import Module, Operation
from tritonir.runtime.worker import INPUT_NAME, TIMEOUT_VARIABLE, JobFailed, JobTimedOut

# MLIR's two spellings: `file:1:2: error: ...` and `loc("file":1:2): error: ...`.
_PLACED_ERROR = re.compile(
    r'^(?:loc\(.*?"([^"]*)":(\d+):(\d+).*?|(\S[^\n]*?):(\d+):(\d+)): error: (.+)$', re.MULTILINE
)
# What MLIR says of every failed pass, and of every crash that it catches.
_STOCK_ERRORS = ("A signal was caught", "Failures have been detected")
_FAILED_PASS = re.compile(r"Pipeline failed while executing \[?`(\w+)`")
# An assertion begins with its function's signature, which can fill the whole message.
_ABORTS = {
    re.compile(r"(?m)^\S+: (?:\S*/)?(\S+:\d+): .*?(Assertion .+ failed)"): r"\2 at \1",
    re.compile(r"(?m)(?:^(.*)\n)?^(UNREACHABLE executed.*)"): r"\1 \2",
    re.compile(r"LLVM ERROR: .+"): r"\g<0>",
    re.compile(r"terminate called after throwing .*'(.+)'\n *what\(\): +(.+)"): r"\1: \2",
}
_OTHER_ERROR = re.compile(r"^(?:.*\berror\s*: .+|ptxas fatal.+|\w+Error: .+)$", re.MULTILINE)
_MESSAGE_WIDTH = 400


def explain(
    failure: JobFailed, heading: str, compiled: Module, origins: Mapping[Operation, Operation]
) -> TritonIRError:
    """`origins` leads from the ops of `compiled`, where that is a copy, to those of the input."""
    if isinstance(failure, JobTimedOut):
        note = f"{TIMEOUT_VARIABLE} sets the limit in seconds, and 0 lifts it"
        message = f"{heading}: {failure.reason}"
        return TritonIRError(Diagnostic(message, compiled.filename, notes=(note,)))
    text = f"{failure.log}\n{failure.reason}"
    aborts = _aborts(text)
    specific = (error for error in _PLACED_ERROR.finditer(text) if not _is_stock(error[0]))
    if placed := next(specific, None):
        file, line, column, message = (part for part in placed.groups() if part is not None)
        message = f"{heading}: {_shortened(message)}"
        op = _op_at(compiled, file, int(line), int(column))
        notes = [f"Triton then aborted: {_shortened(cause)}" for cause in aborts[:1]]
        if op is None:
            return TritonIRError(Diagnostic(message, compiled.filename, notes=tuple(notes)))
        if op.loc and op.loc.position:
            notes.append(f"it comes from {op.loc.position}")
        if "unrealized_conversion_cast" in message:
            notes.append("Triton has no lowering for some op that uses a value defined here")
        known = (origins[other] for other in (op, *op.ancestors()) if other in origins)
        return next(known, op).error(message, *notes)
    others = [error for error in _OTHER_ERROR.findall(text) if not _is_stock(error)]
    outcome = failure.reason.strip().partition("\n")[0]
    if failed := _FAILED_PASS.search(text):
        verb = "crashed" if _STOCK_ERRORS[0] in text else "failed"
        outcome = f"Triton's pass {failed[1]} {verb}"
    causes = [*(aborts + others)[:1], outcome]
    first, *rest = map(_shortened, dict.fromkeys(causes))
    return TritonIRError(Diagnostic(f"{heading}: {first}", compiled.filename, notes=tuple(rest)))


def _is_stock(error: str) -> bool:
    return any(words in error for words in _STOCK_ERRORS)


def _aborts(text: str) -> list[str]:
    """Why the process gave up, in the last words of Triton, LLVM or the C++ library."""
    matches = ((pattern.search(text), wording) for pattern, wording in _ABORTS.items())
    return [match.expand(wording).strip() for match, wording in matches if match]


def _op_at(module: Module, file: str, line: int, column: int) -> Operation | None:
    """The op that Triton means: by its place in the text we sent, or by its `loc(...)`."""
    ops = module.walk()
    if file.endswith(INPUT_NAME):
        as_sent = syntax.parse(str(module), filename=file, version=module.version).walk()
        earlier = [op for op, sent in zip(ops, as_sent, strict=False) if 0 < sent.line <= line]
        return earlier[-1] if earlier else None
    placed = (op for op in ops if op.loc and (file, line, column) in op.loc.positions)
    return next(placed, None)


def _shortened(message: str) -> str:
    shown = printable(message[:_MESSAGE_WIDTH])
    return shown + "..." if len(message) > _MESSAGE_WIDTH else shown
