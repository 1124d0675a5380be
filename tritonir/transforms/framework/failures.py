"""Turns an exception in a pass or plugin into a diagnostic on the Python line at fault."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from tritonir.diagnostics import Diagnostic, TritonIRError

_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep


@contextlib.contextmanager
def reported(what: str) -> Iterator[None]:
    try:
        yield
    except (TritonIRError, BrokenPipeError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        raise TritonIRError(_diagnose(what, error)) from error


def _diagnose(what: str, error: BaseException) -> Diagnostic:
    import sysconfig
    import traceback

    if isinstance(error, SyntaxError) and error.filename:
        text = error.text and error.text.rstrip("\n")
        line, column = error.lineno or 0, error.offset or 0
        return Diagnostic(f"{what}: SyntaxError: {error.msg}", error.filename, line, column, text)

    message = f"{what}: {type(error).__name__}: {error}".removesuffix(": ")
    frames = traceback.extract_tb(error.__traceback__)
    libraries = (_PACKAGE_FOLDER, sysconfig.get_path("stdlib"), "<")
    authored = [frame for frame in frames if not frame.filename.startswith(libraries)]
    frame = (authored or frames)[-1]
    notes = ("TRITONIR_TRACEBACK=1 shows the whole traceback",)
    return Diagnostic(message, frame.filename, frame.lineno or 0, notes=notes)
