"""What the commands share: argument parsing, exit status, and output that is all or nothing."""

from __future__ import annotations

import argparse
import contextlib
import os
import stat
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tritonir._version import __version__
from tritonir.diagnostics import Diagnostic, TritonIRError, TritonIRWarning

EXIT_FAILURE = 1
EXIT_USAGE = 2
EXIT_INTERRUPTED = 130
EXIT_BROKEN_PIPE = 141
HELP_WIDTH = 100
_OPEN_STREAMS = ("/dev/fd/", "/dev/stdout", "/dev/stderr")


class UsageError(Exception):
    """A command line that makes no sense. The command prints it and exits with status 2."""


def command_parser(name: str, description: str, examples: Sequence[str]) -> argparse.ArgumentParser:
    """A parser with `--version`, whose `--help` ends with the example command lines."""
    parser = argparse.ArgumentParser(
        prog=name,
        description=description,
        epilog="\n  ".join(["examples:", *examples]),
        formatter_class=_help_formatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"{name} {__version__}")
    return parser


def _help_formatter(prog: str) -> argparse.HelpFormatter:
    # A fixed width also spares argparse the import of shutil.
    return argparse.RawDescriptionHelpFormatter(prog, max_help_position=32, width=HELP_WIDTH)


def run_command(name: str, body: Callable[[], int | None]) -> int:
    """The exit status of `body`, with any failure printed as a message.

    Setting TRITONIR_TRACEBACK=1 lets the exception through instead, for debugging.
    """
    try:
        try:
            with _printing_warnings():
                return body() or 0
        except SystemExit as stop:
            if isinstance(stop.code, str):
                raise TritonIRError(stop.code) from stop
            return stop.code or 0
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        _discard_stdout()
        return EXIT_BROKEN_PIPE
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except Exception as error:
        if os.environ.get("TRITONIR_TRACEBACK"):
            raise
        print(_explain(name, error), file=sys.stderr)
        return EXIT_USAGE if isinstance(error, UsageError) else EXIT_FAILURE


@contextlib.contextmanager
def _printing_warnings() -> Iterator[None]:
    """Ours are printed as diagnostics, and once, although a command may read its input again."""
    printed = set()
    show_other = warnings.showwarning

    def show(message: Warning | str, *details: Any, **named: Any) -> None:
        if not isinstance(message, TritonIRWarning):
            show_other(message, *details, **named)
        elif message.diagnostic.message not in printed:
            printed.add(message.diagnostic.message)
            print(message.finding, file=sys.stderr)

    with warnings.catch_warnings(action="always", category=TritonIRWarning):
        warnings.showwarning = show
        yield


def _explain(name: str, error: Exception) -> str:
    if isinstance(error, TritonIRError):
        return str(error) if error.diagnostic.file else f"{name}: {error}"
    if isinstance(error, UsageError):
        return f"{name}: error: {error}\nTry '{name} --help'."
    if isinstance(error, OSError) and error.strerror:
        return str(Diagnostic(error.strerror, str(error.filename or name)))
    if isinstance(error, MemoryError):
        return f"{name}: error: out of memory"
    return (
        f"{name}: internal error: {type(error).__name__}: {error}\n"
        "note: this is a bug in tritonir; TRITONIR_TRACEBACK=1 shows where"
    )


def _discard_stdout() -> None:
    # Python flushes stdout again as it exits, and would report the same failure.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def write_output(path: str | None, content: str | bytes) -> None:
    """Write to a file, which keeps its old content on any failure. None or `-` is stdout."""
    data = content.encode("utf-8", "surrogateescape") if isinstance(content, str) else content
    if path is None or path == "-":
        _write_stdout(data)
        return
    try:
        _replace_file(path, data)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TritonIRError(Diagnostic(f"cannot write: {error.strerror}", path)) from error


def _write_stdout(data: bytes) -> None:
    try:
        sys.stdout.flush()
        remaining = memoryview(data)
        while remaining:  # An unbuffered stdout may take only a part.
            remaining = remaining[sys.stdout.buffer.write(remaining) :]
        sys.stdout.buffer.flush()
    except OSError:
        _discard_stdout()
        raise


def _replace_file(path: str, data: bytes) -> None:
    existing = os.stat(path) if os.path.exists(path) else None
    if existing and (not stat.S_ISREG(existing.st_mode) or path.startswith(_OPEN_STREAMS)):
        # A device or a pipe must be written to, not replaced.
        with open(path, "ab") as stream:
            stream.write(data)
        return
    target = os.path.realpath(path)
    if existing:
        os.close(os.open(target, os.O_WRONLY))  # Renaming would get round a read-only file.
    scratch = os.path.join(os.path.dirname(target), f".tritonir-{os.urandom(6).hex()}.tmp")
    try:
        with open(scratch, "xb") as stream:
            stream.write(data)
        if existing:
            os.chmod(scratch, stat.S_IMODE(existing.st_mode))
        os.replace(scratch, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(scratch)
