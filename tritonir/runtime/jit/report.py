"""What became of each kernel. It travels in Triton's metadata, and so through its caches."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tritonir.diagnostics import Diagnostic
from tritonir.ir import SourcePosition
from tritonir.transforms.framework.base import Remark

METADATA_KEY = "tritonir"


class PassWarning(UserWarning):
    """A pipeline failed on a kernel, or a pass was not proved, so it was compiled without it."""


@dataclass
class KernelReport:
    """One compilation of one kernel.

    `condition` is what each launch is checked for, and `fallbacks` counts those that failed it
    and so ran with fewer accesses converted.
    `failure` says why the pipeline was not applied, if it was not.
    """

    name: str
    remarks: tuple[Remark, ...]
    condition: str | None
    failure: str | None
    fallbacks: int = 0
    wants_condition: bool = field(default=False, repr=False)

    @classmethod
    def from_record(cls, name: str, record: dict[str, Any]) -> KernelReport:
        remarks = tuple(map(_remark, record["remarks"]))
        return cls(
            name, remarks, record["condition"], record["failure"], 0, record["wants_condition"]
        )

    def lines(self) -> Iterator[str]:
        """Remarks go by their Python position alone, since the user has no file of this IR."""
        for remark in self.remarks:
            yield f"{self.name}: {remark.finding.as_diagnostic().message}"
        if self.condition is not None:
            yield f"{self.name}: needs {self.condition}; {self.fallbacks} launches fell back"
        if self.failure is not None:
            yield f"{self.name}: left as it was: {self.failure}"


def _remark(fields: list[Any]) -> Remark:
    """JSON has made lists of the named tuples."""
    remark = Remark(*fields)
    diagnostic = Diagnostic(*remark.diagnostic)
    return remark._replace(
        diagnostic=diagnostic._replace(notes=tuple(diagnostic.notes)),
        position=SourcePosition(*remark.position) if remark.position else None,
    )


# By pipeline, then by Triton's hash of the kernel. They outlive a `with` block because the
# kernels do: in a second block Triton finds them in memory and tells nobody.
reports: defaultdict[str, dict[str, KernelReport]] = defaultdict(dict)


def file_report(pipeline_key: str, kernel_hash: str, report: KernelReport) -> KernelReport:
    """Keep a report, and warn if it is of a failure. Gives the one kept for that kernel."""
    if report.failure is not None:
        message = f"tritonir left {report.name} as it was: {report.failure}"
        warnings.warn(message, PassWarning, stacklevel=2)
    for remark in report.remarks:
        if remark.reason in ("refuted", "unknown") and remark.op_name == "tt.func":
            warnings.warn(f"{report.name}: {remark.diagnostic.message}", PassWarning, stacklevel=2)
    return reports[pipeline_key].setdefault(kernel_hash, report)
