"""To and from MLIR's own Python bindings, which read Triton's ops in generic form only."""

from __future__ import annotations

import re
from typing import Any

from tritonir.diagnostics import Diagnostic, TritonIRError
from tritonir.ir import Attribute, Module, Type, Version
from tritonir.syntax.printer.module_printer import Printer, format_module, has_generic_form
from tritonir.syntax.reader.loading import parse
from tritonir.syntax.text.source import FileSource
from tritonir.syntax.text.term_writer import Terms

# Up to 3.5 Triton's AMD dialect had the name of one of MLIR's own.
_AMD_DIALECT = r'(?<=#){0}(?=\.OpIdx|\.SchedHint)|(?<="){0}(?=\.\w+"\()'
_THEIR_NAME, _OUR_NAME = "amdgpu", "triton_amdgpu"
_NO_BUNDLES = " <{op_bundle_sizes = array<i32>}>"


def to_generic(module: Module) -> str:
    """The module in generic form. Raises `TritonIRError` on an opaque op that has none."""
    return _generic_printer(module).print_module()


def _generic_printer(module: Module) -> Printer:
    for op in module.walk():
        if not has_generic_form(op):
            raise op.error(
                f"the opaque op '{op.name}' has no generic form",
                "tritonir does not know its syntax, and so not its types and attributes",
            )
    return Printer(module, generic=True, as_read=False)


class _WithoutAliases(Terms):
    """MLIR keeps an unregistered type or attribute as text, in which an alias would dangle."""

    def define(self, name: str, value: Type | Attribute) -> None:
        pass


def to_mlir(module: Module, context: Any = None) -> Any:
    """An `mlir.ir.Module`, in `context` or a new one. Triton's ops are unregistered there."""
    printer = _generic_printer(module)
    assert isinstance(module.source, FileSource)
    printer.terms = _WithoutAliases(module.source.locations)
    text = re.sub(_AMD_DIALECT.format(_THEIR_NAME), _OUR_NAME, printer.print_module())
    try:
        from mlir import ir
    except ImportError:
        hint = "install mlir-python-bindings from conda-forge; the one on PyPI is empty"
        problem = Diagnostic("MLIR's Python bindings are not installed", notes=(hint,))
        raise TritonIRError(problem) from None
    context = context or ir.Context()
    context.allow_unregistered_dialects = True
    try:
        try:
            return ir.Module.parse(text, context)
        except ir.MLIRError as error:
            if "op_bundle_sizes" not in str(error):  # Before MLIR 20 an assume had no such thing.
                raise
            return ir.Module.parse(text.replace(_NO_BUNDLES, ""), context)
    except ir.MLIRError as error:
        raise _rejection(module, text, str(error)) from error


def from_mlir(mlir_module: Any, version: Version | None = None) -> Module:
    """The way back. MLIR keeps source positions, but not value names or comments.

    Generic form says less about its Triton, so pass the `version` of the module that went in.
    """
    text = mlir_module.operation.get_asm(print_generic_op_form=True, enable_debug_info=True)
    text = re.sub(_AMD_DIALECT.format(_OUR_NAME), _THEIR_NAME, text)
    generic = parse(text + "\n", filename="<mlir>", version=version)
    custom = format_module(generic, as_read=False)
    return parse(custom, filename="<mlir>", version=generic.version)


def _rejection(module: Module, text: str, message: str) -> TritonIRError:
    place = re.search(r'"-":(\d+):\d+', message)
    notes = ("in: " + text.split("\n")[int(place[1]) - 1].strip()[:200],) if place else ()
    reason = next((line for line in message.splitlines() if line.startswith("error: ")), message)
    summary = f"MLIR rejects the module: {reason.removeprefix('error: ')}"
    return TritonIRError(Diagnostic(summary, module.filename, notes=notes))
