"""Asks a Triton how it reads a text of IR, in a child process, since Triton aborts on bad input.

Run as a script, this file is the child: it answers one line of JSON with another.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple


class Reading(NamedTuple):
    """`ops` has each op's name, operand count and result types, with inner ops first."""

    custom: str
    generic: str
    ops: list[tuple[str, int, list[str]]]


class Rejected(Exception):
    """Triton did not accept the text."""


class TritonReader:
    """`folder` holds a `pip install --target` of Triton. Without it, the installed one is used."""

    def __init__(self, folder: Path | None = None) -> None:
        self._environment = {**os.environ, **({"PYTHONPATH": str(folder)} if folder else {})}
        self._child: subprocess.Popen[str] | None = None

    def read(self, text: str) -> Reading:
        if self._child is None:
            self._child = subprocess.Popen(
                [sys.executable, __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self._environment,
                text=True,
            )
        print(json.dumps(text), file=self._child.stdin, flush=True)
        line = self._child.stdout.readline()
        if not line:
            status = self._child.wait()
            self.close()
            if status >= 0:
                raise RuntimeError(f"the child that runs Triton failed, with status {status}")
            raise Rejected("Triton aborted")
        answer = json.loads(line)
        if isinstance(answer, str):
            raise Rejected(answer)
        return Reading(answer[0], answer[1], [tuple(op) for op in answer[2]])

    def close(self) -> None:
        if self._child:
            self._child.communicate()
            self._child = None


def available_readers() -> dict[tuple[int, int], TritonReader]:
    """By version: the installed Triton, and those in the folder that TRITONIR_TRITONS names."""
    from importlib import metadata

    root = os.environ.get("TRITONIR_TRITONS")
    folders = {folder.name: folder.resolve() for folder in Path(root).glob("3.*")} if root else {}
    for installed in metadata.distributions(name="triton"):
        folders[installed.version] = None
    return {(3, int(name.split(".")[1])): TritonReader(folder) for name, folder in folders.items()}


def _read(path: str) -> Reading:
    from triton._C.libtriton import amd, ir, nvidia

    context = ir.context()
    for dialects in (ir, amd, nvidia, *_proton()):
        dialects.load_dialects(context)
    module = ir.parse_mlir_module(path, context)
    ops = []

    def note(op):
        types = [str(op.get_result(i).get_type()) for i in range(op.get_num_results())]
        ops.append((op.get_name(), op.get_num_operands(), types))

    module.walk(note)
    custom = _without_own_locations(module.str(), path)
    # The wheels print generic form only for a module that is invalid, as this attribute makes it.
    module.set_attr("generic", ir.builder(context).get_int32_attr(1))
    generic = re.sub(r"(?<=[{ ])generic = 1 : i32(, )?|, generic = 1 : i32(?=\})", "", module.str())
    return Reading(custom, _without_own_locations(generic, path), ops)


def _proton() -> list:
    from triton._C import libtriton

    proton = getattr(libtriton, "proton", None)
    return [proton] if hasattr(proton, "load_dialects") else []


def _without_own_locations(text: str, path: str) -> str:
    """Where the text gave an op no location, Triton made one up from its line. Then all go."""
    if path not in text:
        return text
    text = re.sub(r"^#loc\d* = .*\n", "", text, flags=re.MULTILINE)
    return re.sub(r' loc\((?:"[^"]*"|[^()]|\((?:"[^"]*"|[^()]|\([^()]*\))*\))*\)', "", text)


def _serve() -> None:
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/errors", "ab+", 0) as errors:
        # Triton's messages go to the file, and this script's own still to the terminal.
        sys.stderr = os.fdopen(os.dup(2), "w")
        os.dup2(errors.fileno(), 2)
        path = f"{folder}/input.mlir"
        for line in sys.stdin:
            Path(path).write_text(json.loads(line), encoding="utf-8")
            errors.truncate(0)
            try:
                answer = _read(path)
            except RuntimeError:
                errors.seek(0)
                answer = errors.read(600).decode(errors="replace").replace(path, "")
            print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    _serve()
