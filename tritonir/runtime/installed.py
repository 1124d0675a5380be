"""Which Triton is installed, found out without importing it, and which tritonir."""

from __future__ import annotations

import functools
import hashlib
import importlib.util
import os
import re
from pathlib import Path
from typing import NamedTuple

from tritonir._version import __version__
from tritonir.diagnostics import Diagnostic, TritonIRError

_INSTALL = "install it with: pip install 'triton>=3.6,<3.10'"


class Installed(NamedTuple):
    version: tuple[int, int]
    folder: Path


@functools.cache
def installed_triton() -> Installed:
    """Raises an error that says what to install if there is none."""
    spec = importlib.util.find_spec("triton")
    if spec is None or spec.origin is None:
        raise TritonIRError(Diagnostic("this needs Triton, which is missing", notes=(_INSTALL,)))
    origin = Path(spec.origin)
    found = re.search(r"""__version__ = ['"](\d+)\.(\d+)""", origin.read_text(encoding="utf-8"))
    if found is None:
        message = f"the package at {origin.parent} is not a Triton that names its version"
        raise TritonIRError(Diagnostic(message, notes=(_INSTALL,)))
    return Installed((int(found[1]), int(found[2])), origin.parent)


def require_triton(purpose: str, oldest: tuple[int, int] = (3, 6)) -> Installed:
    """The installed Triton, if it is new enough for `purpose`."""
    triton = installed_triton()
    if triton.version < oldest:
        needed, found = (".".join(map(str, version)) for version in (oldest, triton.version))
        message = f"{purpose} needs Triton {needed} or later, but {found} is installed"
        raise TritonIRError(Diagnostic(message, notes=(_INSTALL,)))
    return triton


@functools.cache
def own_identity() -> str:
    """The version alone would miss edits to a checkout."""
    digest = hashlib.sha256(__version__.encode())
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()


@functools.cache
def triton_identity() -> str:
    """Changes with any file of Triton's: its code, its compilers or its device libraries."""
    stamps: list[object] = []
    # A checkout of Triton links its back ends into place.
    for folder, inner, names in os.walk(installed_triton().folder, followlinks=True):
        inner[:] = sorted(set(inner) - {"__pycache__", "include"})
        stamps += (file_stamp(os.path.join(folder, name)) for name in sorted(names))
    return hashlib.sha256(repr(stamps).encode()).hexdigest()


def file_stamp(path: str) -> tuple[object, ...] | None:
    """Reading Triton's files would take seconds. A copy can keep the mtime, but not the ctime."""
    if not os.path.isfile(path):
        return None
    status = os.stat(path)
    return path, status.st_size, status.st_mtime_ns, status.st_ctime_ns
