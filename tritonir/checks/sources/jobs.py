"""One kernel and one launch to check. It is small, and reads its files only when asked."""

from __future__ import annotations

import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tritonir import syntax
from tritonir.checks.sources.machine_code import figures_of
from tritonir.checks.subject import Compiled
from tritonir.diagnostics import Diagnostic, TritonIRError
from tritonir.ir import Module, Version
from tritonir.launches.launch import Launch
from tritonir.launches.launch_file import read_json
from tritonir.runtime.recording import RECORDING_MARK


class Skipped(NamedTuple):
    """Something in a cache or a log that could not be checked."""

    name: str
    reason: str


class Logged(NamedTuple):
    """What a log holds of a kernel, by the suffix of the file that a cache would have."""

    texts: Mapping[str, bytes]
    metadata: Mapping[str, Any]

    @classmethod
    def of(cls, texts: Mapping[str, str], metadata: Mapping[str, Any]) -> Logged:
        return cls({end: zlib.compress(text.encode(), 1) for end, text in texts.items()}, metadata)

    def text(self, suffix: str) -> str | None:
        return zlib.decompress(self.texts[suffix]).decode() if suffix in self.texts else None


class Job(NamedTuple):
    """`launch` may be a file's name, or its JSON. If `is_named`, the user named this very file."""

    file: str
    launch: str | Mapping[str, Any] | Launch | None = None
    held: Logged | Module | None = None
    is_named: bool = False

    def module(self, suffix: str | None = None) -> Module | None:
        """With a `suffix`, the same kernel at that stage, if it is at hand."""
        if isinstance(self.held, Module):
            return None if suffix else self.held
        version = _version_in(self.metadata())
        if self.held:
            text = (
                self.held.text(suffix)
                if suffix
                else self.held.text(".ttgir") or self.held.text(".ttir")
            )
            return None if text is None else syntax.parse(text, filename=self.file, version=version)
        if suffix is None:
            return syntax.load(self.file, version=version)
        return syntax.load(path, version=version) if (path := self._beside(suffix)) else None

    def read_launch(self) -> Launch | None:
        if isinstance(self.launch, str):
            return Launch.load(self.launch)
        return (
            Launch.from_json(self.launch, self.file)
            if isinstance(self.launch, Mapping)
            else self.launch
        )

    def text(self) -> str:
        """The IR, without parsing it."""
        if isinstance(self.held, Logged):
            return self.held.text(".ttgir") or self.held.text(".ttir") or ""
        return str(self.held) if self.held else syntax.read_text(self.file)

    def compiled(self) -> Compiled:
        return figures_of(*self.machine_code())

    def machine_code(self) -> tuple[str | None, bytes | None, int]:
        """AMD's assembly or NVIDIA's cubin, where at hand, and the bytes of shared memory."""
        shared = self.metadata().get("shared")
        shared = shared if isinstance(shared, int) else 0
        if isinstance(self.held, Logged):
            return self.held.text(".amdgcn"), None, shared
        assembly, binary = self._beside(".amdgcn"), self._beside(".cubin")
        text = assembly.read_text(encoding="utf-8", errors="replace") if assembly else None
        return text, binary.read_bytes() if binary else None, shared

    def _beside(self, suffix: str) -> Path | None:
        """Only in a cache or a recording do files of one name belong together."""
        if self.held or not is_cache_entry(Path(self.file)):
            return None
        path = Path(self.file).with_suffix(suffix)
        return path if path.is_file() else None

    def metadata(self) -> Mapping[str, Any]:
        if isinstance(self.held, Logged):
            return self.held.metadata
        path = self._beside(".json")
        found = read_json(path) if path else {}
        if not isinstance(found, dict):
            raise TritonIRError(Diagnostic("this is not a kernel's metadata", str(path)))
        return found


def is_cache_entry(ir: Path) -> bool:
    marks = (f"__grp__{ir.stem}.json", RECORDING_MARK)
    return any((ir.parent / mark).is_file() for mark in marks)


def _version_in(metadata: Mapping[str, Any]) -> Version | None:
    found = re.match(r"(\d{1,3})\.(\d{1,3})", str(metadata.get("triton_version")))
    return (int(found[1]), int(found[2])) if found else None
