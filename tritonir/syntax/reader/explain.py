"""Turns a failure into a diagnostic, naming the real cause where the input is not one IR file."""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping
from itertools import islice

from tritonir.diagnostics import Diagnostic, TritonIRError, TritonIRWarning, declare_rules
from tritonir.dialects.spelling import intended_name
from tritonir.ir import Module
from tritonir.syntax.text.cleanup import DUMP_HEADER
from tritonir.syntax.text.scanner import ParseError
from tritonir.syntax.text.source import FileSource
from tritonir.syntax.text.versions import too_old

_IN_THE_CACHE = "Triton keeps the .ttgir beside it in its cache, and in `kernel.asm['ttgir']`"
_OTHER_LANGUAGES = (
    (r"^\.version \d+\.\d+|^\.target sm_|^\.visible \.entry", "PTX", _IN_THE_CACHE),
    (
        r"^; ModuleID|^source_filename =|^target (triple|datalayout) =|^define ",
        "LLVM IR",
        _IN_THE_CACHE,
    ),
    (r"^[ \t]*\.amdgcn_target|^[ \t]*s_endpgm", "AMDGCN assembly", _IN_THE_CACHE),
    (
        r"^(import \w|from [\w.]+ import |@triton\.|def \w+\()",
        "Python source",
        "compile the kernel with Triton first, and take `kernel.asm['ttgir']`",
    ),
    (r'\A\s*[{\[]\s*["{]', "JSON", "a launch file goes after --launch"),
    (r"(?i)\A\s*<(!doctype|html)", "a web page", "download the raw file"),
    (r"""\A\s*b?['"].*\\n""", "a string as Python shows it", "write it out with `print()`"),
    (r"&lt;", "text escaped for HTML", "copy it from the raw file"),
    (r"\Aversion https://git-lfs", "a Git LFS pointer", "fetch the file with `git lfs pull`"),
)
_TRITON_OP = r"^[ \t]*\"?(builtin\.)?module\b|\btt\.func\b"
_OLD_SIGNS = (
    r"\btriton_(?:nvidia_)?gpu\.\w+|#ttg\.shared(?=<)|tt\.get_program_id \{axis|func\.func"
    r"|\{cache = \d : i32, evict = \d : i32, isVolatile = \w+\} : (?:tensor<[\dx]+)?[fib]"
)
_MAX_NAMES_CHECKED = 200
_SPLIT = "pass --split-input-file to treat each on its own, or cut out the one that you want"

declare_rules(
    "reading", {"unknown-op": "An op's name is unknown, but near that of an op in its dialect."}
)


def located(error: ParseError, file: FileSource, filename: str) -> Diagnostic:
    line = file.first_line + file.text.count("\n", 0, error.offset)
    column = error.offset - file.text.rfind("\n", 0, error.offset)
    return Diagnostic(error.message, filename, line, column, file.line(line), notes=error.notes)


def explain(error: ParseError, file: FileSource, filename: str) -> Diagnostic:
    text = file.text
    cause = _other_language(text) or _several_dumps(text) or _old_syntax(text)
    return located(cause or _with_hint(error, text), file, filename)


def warn_of_typos(names: Mapping[str, int], file: FileSource, filename: str) -> None:
    """`names` are those of the ops that have no row, each with its first offset."""
    for name, offset in islice(names.items(), _MAX_NAMES_CHECKED):
        if intended := intended_name(name):
            message = f"unknown op '{name}'; did you mean '{intended}'?"
            note = "it is kept as an opaque op, which passes leave alone"
            found = located(ParseError(message, offset, note), file, filename)
            warning = TritonIRWarning(found._replace(severity="warning"), "unknown-op")
            warnings.warn(warning, stacklevel=3)


def check_contents(module: Module, file: FileSource) -> None:
    """Refuse a text that parses, but is not the IR of one Triton program."""
    cause = _several_dumps(file.text)
    if not file.text:
        raise TritonIRError(
            Diagnostic("the input is empty: expected TTGIR or TTIR", module.filename)
        )
    if module.attr("triton_gpu.num-warps") and not module.attr("ttg.num-warps"):
        cause = too_old("'triton_gpu.num-warps'", file.text.find("triton_gpu.num-warps"))
    if cause:
        raise TritonIRError(located(cause, file, module.filename))


def _other_language(text: str) -> ParseError | None:
    start = text[:65536]
    for sign, language, advice in _OTHER_LANGUAGES:
        match = re.search(sign, start, re.MULTILINE)
        if match and not re.search(_TRITON_OP, start[: match.start()], re.MULTILINE):
            message = f"expected TTGIR or TTIR, but this is {language}"
            return ParseError(message, match.start(), advice)
    return None


def _several_dumps(text: str) -> ParseError | None:
    headers = [match.start() for match in re.finditer(f"^{DUMP_HEADER}", text, re.MULTILINE)]
    if len(headers) < 2:
        return None
    message = f"this is a log from MLIR_ENABLE_DUMP, which holds {len(headers)} modules"
    return ParseError(message, headers[1], _SPLIT)


def _old_syntax(text: str) -> ParseError | None:
    for match in re.finditer(rf'//.*|"(?:[^"\\\n]|\\.)*"?|({_OLD_SIGNS})', text):
        if match[1] and (match[1] != "func.func" or "!tt.ptr" in text):
            return too_old(f"'{match[1]}'", match.start())
    return None


def _with_hint(error: ParseError, text: str) -> ParseError:
    found = text[error.offset : error.offset + 1]
    if error.message.startswith("redefinition") and re.search("^// -----", text, re.MULTILINE):
        hint = f"the file has several parts: {_SPLIT}"
    elif found and found in "\u201c\u201d\u2013\u2014\u2212\u2192":
        hint = "an editor or chat tool has replaced a plain quote, dash or arrow here"
    else:
        return error
    return ParseError(error.message, error.offset, *error.notes, hint)
