"""Undoes what editors, shells, terminals and chat tools do to a file."""

from __future__ import annotations

import codecs
import re

from tritonir.diagnostics import Diagnostic, TritonIRError
from tritonir.syntax.text.limits import MAX_FILE_BYTES

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BINARY_FORMATS = {
    b"ML\xefR": "MLIR bytecode; print it as text first, with triton-opt",
    b"BC\xc0\xde": "LLVM bitcode",
    b"\x7fELF": "an ELF binary, such as a .hsaco or .cubin",
    b"\x1f\x8b": "a gzip archive; unpack it first",
    b"\xfd7zXZ": "an xz archive; unpack it first",
    b"\x28\xb5\x2f\xfd": "a zstd archive; unpack it first",
    b"PK\x03\x04": "a zip archive; unpack it first",
}
DUMP_HEADER = "// -----// IR Dump "
_ESCAPE_SEQUENCE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B)"
_FENCE = r"^ {0,3}(?:```|~~~)"
_STRING_OR_COMMENT = r'"(?:[^"\\\n]|\\.)*"?|//.*'
_ODD_SPACES = "\xa0\u1680\u2000-\u200a\u202f\u205f\u3000"
_INVISIBLE = "\u200b-\u200f\u2060\ufeff"


def decode(data: bytes, filename: str) -> str:
    """The lines of a file in UTF-8, UTF-16, UTF-32 or, failing those, Windows-1252."""
    _check_size(len(data), filename)
    for magic, what in _BINARY_FORMATS.items():
        if data.startswith(magic):
            raise _not_text(what, filename)
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding is None and b"\0" in data[:2]:
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        if encoding:
            raise _not_text(
                f"binary data, or {encoding.upper()} that is cut off", filename
            ) from None
        text = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
    if "\0" in text:
        raise _not_text("binary data", filename)
    is_cut = text.removeprefix("\ufeff") and not text.endswith(("\n", "\r"))
    return text + "\n" if is_cut else text


def _not_text(what: str, filename: str) -> TritonIRError:
    return TritonIRError(Diagnostic(f"expected TTGIR or TTIR text, but this is {what}", filename))


def _check_size(size: int, filename: str) -> None:
    if size > MAX_FILE_BYTES:
        message = f"the input is larger than the limit of {MAX_FILE_BYTES >> 20} MiB"
        raise TritonIRError(Diagnostic(message, filename))


def clean(text: str, filename: str, first_line: int = 1) -> tuple[str, int]:
    """The text, which is unchanged if it was clean, and the number of its first line."""
    _check_size(len(text), filename)
    if "\r" in text:
        text = re.sub(r"\r+\n|\r", "\n", text)
    if "\x1b" in text:
        text = re.sub(_ESCAPE_SEQUENCE, "", text)
    if not text.isascii():
        text = re.sub(f"{_STRING_OR_COMMENT}|([{_ODD_SPACES}])|([{_INVISIBLE}])", _plain, text)
    if "```" in text or "~~~" in text:
        text, first_line = _inside_fence(text, filename, first_line)
    return _from_first_dump(text, first_line) if DUMP_HEADER in text else (text, first_line)


def _from_first_dump(text: str, first_line: int) -> tuple[str, int]:
    """A log is all of stderr, so Python's warnings may come before its first module."""
    before = text[: text.find(f"\n{DUMP_HEADER}") + 1]
    if re.search(r"^[ \t]*(module\b|\"builtin|tt\.func|//|#\w+ =)", before, re.MULTILINE):
        return text, first_line
    return text[len(before) :], first_line + before.count("\n")


def _plain(match: re.Match[str]) -> str:
    return " " if match[1] else "" if match[2] else match[0]


def _inside_fence(text: str, filename: str, first_line: int) -> tuple[str, int]:
    lines = text.split("\n")
    fences = [index for index, line in enumerate(lines) if re.match(_FENCE, line)]
    if len(fences) > 2:
        message = "the text has more than one Markdown code block; keep the one with the IR"
        line = fences[2]
        raise TritonIRError(Diagnostic(message, filename, first_line + line, 1, lines[line]))
    if not fences:
        return text, first_line
    if len(fences) == 1:
        is_closing = not "".join(lines[fences[0] + 1 :]).strip()
        fences = [-1, fences[0]] if is_closing else [fences[0], len(lines)]
    inside = "\n".join(lines[fences[0] + 1 : fences[1]])
    return inside.removesuffix("\n") + "\n", first_line + fences[0] + 1
