"""What tritonir tells its user: errors, and findings under the name of a rule."""

from tritonir.diagnostics.findings import Finding, TritonIRWarning
from tritonir.diagnostics.messages import Diagnostic, TritonIRError, printable
from tritonir.diagnostics.rules import declare_rules

__all__ = [
    "Diagnostic",
    "Finding",
    "TritonIRError",
    "TritonIRWarning",
    "declare_rules",
    "printable",
]
