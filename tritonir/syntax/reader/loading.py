"""From a file, bytes or text to a verified module, or to one diagnostic."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import TypeVar

from tritonir.diagnostics import Diagnostic, TritonIRError
from tritonir.ir import Attribute, Module, Type, Version
from tritonir.ir.collection import collecting_seldom
from tritonir.syntax.formats.op_attributes import settle_modifiers
from tritonir.syntax.printer.module_printer import PrintableSource
from tritonir.syntax.reader.parser import Parser
from tritonir.syntax.text import versions
from tritonir.syntax.text.cleanup import clean, decode
from tritonir.syntax.text.limits import MAX_FILE_BYTES
from tritonir.syntax.text.scanner import ParseError, Scanner
from tritonir.syntax.text.term_parser import read_attribute, read_type
from tritonir.syntax.verifier.structure import verify

T = TypeVar("T")
STDIN_NAME = "<stdin>"


def load(path: str | os.PathLike[str], *, version: Version | None = None) -> Module:
    """Read and verify a file, or standard input for `-`. See `parse`."""
    name = os.fspath(path)
    return parse(read_text(path), filename=STDIN_NAME if name == "-" else name, version=version)


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file in any common encoding, or of standard input for `-`."""
    name = os.fspath(path)
    try:
        if name == "-":
            return decode(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), STDIN_NAME)
        with open(name, "rb") as file:
            return decode(file.read(MAX_FILE_BYTES + 1), name)
    except OSError as error:
        raise TritonIRError(Diagnostic(f"cannot read it: {error.strerror}", name)) from None
    except ValueError:
        raise TritonIRError(Diagnostic("no file can have this name", name)) from None


@collecting_seldom()
def parse(
    text: str, *, filename: str = "<text>", version: Version | None = None, first_line: int = 1
) -> Module:
    """Read and verify TTGIR or TTIR. Bad input raises `TritonIRError`.

    An op name that looks mistyped gives a `TritonIRWarning`, and the op is kept as opaque.

    The module's version is one of the Tritons that have the text's spellings: the nearest to
    `version` if given, else the installed Triton, else the newest. `first_line` numbers the lines
    of a text that was cut out of a file.
    """
    file = PrintableSource(*clean(text, filename, first_line))
    parser = Parser(file)
    try:
        body = parser.read_file()
        file.candidates = parser.evidence.candidates(parser.scanner.dialect_terms)
    except ParseError as error:
        from tritonir.syntax.reader.explain import explain

        raise TritonIRError(explain(error, file, filename)) from None
    finally:
        if parser.unknown_names:
            from tritonir.syntax.reader.explain import warn_of_typos

            warn_of_typos(parser.unknown_names, file, filename)
    module = Module(body, versions.choose(file.candidates, version), filename, file)
    for op, numbered in parser.numbered_modifiers.items():
        settle_modifiers(op, numbered, module.version)
    if body.first is None or body.first is not body.last or "triton_gpu." in file.text:
        from tritonir.syntax.reader.explain import check_contents

        check_contents(module, file)
    verify(module)
    return module


def parse_type(text: str, *, filename: str = "<type>") -> Type:
    """One type, after any alias definitions that it needs."""
    return _parse_term(text, filename, read_type)


def parse_attribute(text: str, *, filename: str = "<attribute>") -> Attribute:
    """One attribute, such as a layout, after any alias definitions that it needs.

    If the text has only definitions, it is the last of them.
    """
    return _parse_term(text, filename, read_attribute)


def _parse_term(text: str, filename: str, read: Callable[[Scanner], T]) -> T:
    file = PrintableSource(*clean(text, filename))
    parser = Parser(file)
    try:
        term = parser.read_term(read)
        parser.evidence.candidates(parser.scanner.dialect_terms)
    except ParseError as error:
        from tritonir.syntax.reader.explain import located

        raise TritonIRError(located(error, file, filename)) from None
    return term
