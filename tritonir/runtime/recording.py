"""Saves each distinct kernel and launch of a program, for `tritonir-check` and `tritonir-run`.

A kernel gets a folder with its IR, its machine code and its metadata, as in Triton's cache, and a
launch file for each launch. Files are named by their contents, so processes can share a recording.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from math import prod
from pathlib import Path
from typing import Any

from tritonir.diagnostics import Diagnostic, TritonIRError, TritonIRWarning
from tritonir.runtime.installed import require_triton
from tritonir.runtime.jit.replacing import replace_attribute, when_imported
from tritonir.runtime.recorded_arguments import RecordedArguments

RECORDING_MARK = "tritonir-recording.json"
RECORDING_VERSION = 1
_STAGES = ("ttir", "ttgir", "amdgcn", "cubin")
_MOST_SHAPES = 32
# A launcher takes the grid, a stream, a function, two kinds of metadata and two hooks first.
_BEFORE_ARGUMENTS = 9


@contextmanager
def record(folder: str | os.PathLike[str]) -> Iterator[None]:
    """Record what Triton and `torch.compile` launch inside the `with` block."""
    require_triton("recording launches")
    from triton.compiler import CompiledKernel

    recorder = _Recorder(Path(folder).absolute())
    try:
        recorder.folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TritonIRError(
            Diagnostic(f"cannot write: {error.strerror}", os.fspath(folder))
        ) from None
    with ExitStack() as undo:

        def through_triton(config: Any) -> None:
            """Inductor's own launcher would go past Triton's."""
            undo.enter_context(config.patch(use_static_cuda_launcher=False))

        replace_attribute(undo, CompiledKernel, "run", recorder.around)
        when_imported(undo, "torch._inductor.config", through_triton)
        undo.callback(recorder.stop)
        yield


@dataclass
class _History:
    """How often a kernel was launched in each shape, and the largest of each size so far."""

    counts: Counter[str] = field(default_factory=Counter)
    largest: dict[int, int] = field(default_factory=dict)

    def is_news(self, shape: str, sizes: Sequence[int], has_indices: bool) -> bool:
        """Past a few shapes, only larger ones are. Indices are read again ever more seldom."""
        grown = {n: size for n, size in enumerate(sizes) if size > self.largest.get(n, 0) * 1.25}
        if shape not in self.counts and len(self.counts) >= _MOST_SHAPES and not grown:
            return False
        self.largest |= grown
        self.counts[shape] += 1
        return self.counts[shape] == 1 or (has_indices and self.counts[shape].bit_count() == 1)


class _Recorder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._histories: dict[str, _History] = {}
        self._failed: set[str] = set()
        self._is_on = True

    def stop(self) -> None:
        """Inductor keeps the launchers that it was given."""
        self._is_on = False

    def around(self, launcher_of: Any) -> property:
        def recording_launcher(kernel: Any) -> Any:
            return _Launcher(self, kernel, launcher_of.__get__(kernel))

        return property(recording_launcher)

    def note(self, kernel: Any, call: Sequence[Any]) -> None:
        if not self._is_on or kernel.hash in self._failed:
            return
        try:
            self._save(kernel, list(map(int, call[:3])), call[_BEFORE_ARGUMENTS:])
        except Exception as error:  # The program matters more than its recording.
            self._failed.add(kernel.hash)
            message = f"the launches of {kernel.name} are not recorded: {error}"
            warnings.warn(TritonIRWarning(Diagnostic(message, severity="warning")), stacklevel=2)

    def _save(self, kernel: Any, grid: list[int], values: Sequence[Any]) -> None:
        name = re.sub(r"\W", "_", kernel.name)[:120]
        folder = self.folder / f"{name}-{kernel.hash[:12]}"
        if kernel.hash not in self._histories:
            _save_kernel(kernel, folder, name)
            self._histories[kernel.hash] = _History()
        arguments = RecordedArguments(kernel.src.signature, values)
        shape, sizes = f"{grid} {arguments.shape}", [prod(grid), *arguments.sizes]
        if not prod(grid) or not self._histories[kernel.hash].is_news(
            shape, sizes, arguments.has_indices
        ):
            return
        for file, data in arguments.read_indices().items():
            _write(folder / file, data)
        text = _launch_file(grid, arguments.entries).encode()
        _write(folder / f"{name}.{hashlib.sha256(text).hexdigest()[:12]}.launch.json", text)


class _Launcher:
    """Triton's launcher in all but the call."""

    def __init__(self, recorder: _Recorder, kernel: Any, launcher: Any) -> None:
        self._recorder, self._kernel, self._launcher = recorder, kernel, launcher

    def __call__(self, *call: Any) -> Any:
        self._recorder.note(self._kernel, call)
        return self._launcher(*call)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._launcher, name)


def _save_kernel(kernel: Any, folder: Path, name: str) -> None:
    folder.mkdir(exist_ok=True)
    _write(folder / RECORDING_MARK, json.dumps({"version": RECORDING_VERSION}).encode())
    metadata = json.dumps(kernel.metadata._asdict(), default=str)
    _write(folder / f"{name}.json", metadata.encode())
    for stage in (stage for stage in _STAGES if stage in kernel.asm):
        code = kernel.asm[stage]
        _write(folder / f"{name}.{stage}", code.encode() if isinstance(code, str) else code)


def _launch_file(grid: list[int], entries: Mapping[str, Any]) -> str:
    lines = ",\n".join(f" {json.dumps(name)}: {json.dumps(each)}" for name, each in entries.items())
    return f'{{"version": 1, "grid": {grid}, "args": {{\n{lines}\n}}}}\n'


def _write(path: Path, data: bytes) -> None:
    """Whole or not at all, since a faulty kernel may end the process."""
    with tempfile.TemporaryDirectory(prefix="tmp.pid_", dir=path.parent) as scratch:
        Path(scratch, path.name).write_bytes(data)
        os.replace(Path(scratch, path.name), path)
