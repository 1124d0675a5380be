"""What a proof comes to, as text and as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from tritonir.diagnostics import Diagnostic, printable

_FORMAT_VERSION = 1


class Proof(NamedTuple):
    """`assumptions` are all that a proof rests on. `accesses` has a record for each of the rewrite.

    Unless it is proved, `reason` points at the op that stopped the proof. If it is refuted,
    `counterexample` is a launch file's contents, and `difference` what running it showed. Where
    that has too many programs to run, `sample` is the number that `tritonir-run --sample` needs.
    """

    verdict: Literal["proved", "refuted", "unknown"]
    assumptions: list[str]
    accesses: list[dict[str, Any]]
    reason: Diagnostic | None = None
    counterexample: dict[str, Any] | None = None
    difference: str | None = None
    sample: int | None = None

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    def to_json(self) -> str:
        record = {"version": _FORMAT_VERSION, **self._asdict()}
        if self.reason:
            record["reason"] = self.reason._asdict()
        return json.dumps(record)

    @classmethod
    def from_json(cls, text: str) -> Proof:
        record = json.loads(text)
        if record.pop("version") != _FORMAT_VERSION:
            raise ValueError("this verdict is of another version")
        if reason := record["reason"]:
            record["reason"] = Diagnostic(**reason | {"notes": tuple(reason["notes"])})
        return cls(**record)

    @property
    def launch_file(self) -> str:
        """The counterexample, with a line for each argument."""
        assert self.counterexample is not None
        arguments = ",\n".join(f"  {json.dumps(each)}" for each in self.counterexample["args"])
        return f'{{"grid": {self.counterexample["grid"]}, "args": [\n{arguments}\n]}}\n'

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        if self:
            count = f"{len(self.accesses)} access{'es' * (len(self.accesses) != 1)}"
            yield f"proved: the rewrite stores the same bytes, and reads no others ({count})"
            yield from ("assuming that",) * bool(self.assumptions)
            yield from (f"  - {printable(text)}" for text in self.assumptions)
        elif self.counterexample is None:
            yield "unknown: there is no proof, and no launch was found on which the kernels differ"
            yield str(self.reason)
        else:
            yield f"refuted: {printable(self.difference or '')}"
            yield from (str(self.reason), "on this launch:", self.launch_file.rstrip())
