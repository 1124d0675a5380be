"""Text to IR and back, and the verifier.

Each folder imports only those before it: `text`, `formats`, `verifier`, `printer`, `reader`.
"""

from tritonir.syntax.printer.module_printer import format_module, has_generic_form
from tritonir.syntax.reader.loading import load, parse, parse_attribute, parse_type, read_text
from tritonir.syntax.verifier.structure import verify

__all__ = [
    "format_module",
    "has_generic_form",
    "load",
    "parse",
    "parse_attribute",
    "parse_type",
    "read_text",
    "verify",
]
