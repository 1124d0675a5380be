"""Checks the parser and printer against Triton itself, on every IR file under some folders.

    python -m tools.check.conformance FOLDER_OR_ARCHIVE... [--every N]

Files are split at `// -----`. Where a folder has a `valid.json`, only the parts that it lists are
taken, and the newest Triton reads them. Any other part is read by the Triton that its file's name
gives, as in `kernel.3.6.0.ttgir`, or else by the newest that has its spellings, and is skipped if
that rejects it. Other Tritons than the installed one come from the folder in TRITONIR_TRITONS.
"""

from __future__ import annotations

import argparse
import difflib
import json
import re
import sys
import tarfile
import tempfile
from collections import Counter, deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from rich.console import Console
from rich.progress import track

from tools.support.triton_reader import Reading, Rejected, TritonReader, available_readers
from tritonir import dialects, syntax
from tritonir.diagnostics import TritonIRError
from tritonir.ir import Module, Operation, Version
from tritonir.syntax.formats.generic import generic_operands

SUFFIXES = (".mlir", ".ttgir", ".ttir")
COMPLETE_DIALECTS = ("tt", "ttg", "amdg", "amdgpu", "arith", "math", "scf", "cf")


class Part(NamedTuple):
    name: str
    text: str
    first_line: int = 1
    version: Version | None = None
    known_valid: bool = False


def parts_under(root: Path) -> Iterator[Part]:
    lists = {path.parent: json.loads(path.read_text()) for path in root.rglob("valid.json")}
    for path in sorted(root.rglob("*")) if root.is_dir() else [root]:
        if path.name.endswith(".tar.xz"):
            with tempfile.TemporaryDirectory() as folder, tarfile.open(path) as archive:
                archive.extractall(folder, filter="data")
                for unpacked in sorted(Path(folder).iterdir()):
                    yield from parts_under(unpacked)
        elif path.suffix in SUFFIXES:
            home = next((folder for folder in path.parents if folder in lists), None)
            valid = lists[home].get(path.relative_to(home).as_posix(), []) if home else None
            yield from _parts_of(path, str(path.relative_to(root.parent)), valid)


def _parts_of(path: Path, name: str, valid: list[int] | None) -> Iterator[Part]:
    named = re.search(r"\.3\.(\d+)(\.\d+)?\.\w+$", path.name)
    version = (3, int(named[1])) if named else None
    line = 1
    for index, text in enumerate(syntax.read_text(path).split("// -----")):
        if valid is None or index in valid:
            yield Part(name, text, line, version, valid is not None)
        line += text.count("\n")


class Checker:
    """Counts how many parts pass and fail each check, and keeps a line about each failure."""

    def __init__(self, readers: dict[Version, TritonReader]) -> None:
        self.readers = readers
        self.passed: Counter[str] = Counter()
        self.skipped: Counter[str] = Counter()
        self.failures: list[tuple[str, Part, str]] = []
        self.opaque: Counter[str] = Counter()

    def check(self, part: Part, *, with_triton: bool = True) -> None:
        try:
            module = self._parse(part)
        except TritonIRError as error:
            if part.known_valid or self._some_triton_accepts(part):
                self._record("parses", part, str(error))
            else:
                self.skipped["rejected by Triton too"] += 1
            return
        self._record("parses", part, None)
        self._record("prints back byte for byte", part, _difference(part.text, str(module)))
        self._record("core ops have table entries", part, self._missing_entries(module))
        if part.version:
            found = None if module.version == part.version else f"taken for {module.version}"
            self._record("spellings fit its version", part, found)
        if not with_triton:
            return
        wanted = max(self.readers, default=None) if part.known_valid else module.version
        if reader := self.readers.get(wanted):
            self._compare_with_triton(part, module, reader)
        else:
            self.skipped["not compared, for want of its Triton"] += 1

    def _parse(self, part: Part) -> Module:
        version = part.version or max(self.readers, default=None)
        return syntax.parse(
            part.text, filename=part.name, version=version, first_line=part.first_line
        )

    def _some_triton_accepts(self, part: Part) -> bool:
        for reader in self.readers.values():
            try:
                return len(reader.read(part.text).ops) > 1
            except Rejected:
                continue
        return not self.readers

    def _missing_entries(self, module: Module) -> str | None:
        names = [op.name for op in module.walk() if dialects.is_opaque(op)]
        self.opaque.update(names)
        return ", ".join({n for n in names if n.partition(".")[0] in COMPLETE_DIALECTS}) or None

    def _compare_with_triton(self, part: Part, module: Module, reader: TritonReader) -> None:
        try:
            reading = reader.read(part.text)
        except Rejected as error:
            if part.known_valid or part.version:
                self._record("Triton reads the original", part, str(error))
            else:
                self.skipped["not compared, as Triton rejects it"] += 1
            return
        difference = _op_difference(module, reading, reader)
        self._record("operand counts and result types", part, difference)
        for check, generic in (("written from the IR", False), ("written in generic form", True)):
            problem = _reads_differently(reader, reading, _anew, module, generic=generic)
            self._record(f"same module when {check}", part, problem)
        try:
            again = reader.read(reading.generic)
        except Rejected:
            self.skipped["generic form not read back, as Triton rejects its own"] += 1
            return
        problem = _reads_differently(reader, again, _reread, reading.generic, module.version)
        self._record("same module when read from Triton's generic form", part, problem)

    def _record(self, check: str, part: Part, problem: str | None) -> None:
        self.passed[check] += problem is None
        if problem is not None:
            self.failures.append((check, part, problem))

    def summary(self) -> str:
        failed = Counter(check for check, _, _ in self.failures)
        lines = [f"{check}: {n} of {n + failed[check]}" for check, n in self.passed.items()]
        lines += [f"{reason}: {count}" for reason, count in self.skipped.items()]
        by_dialect = Counter(name.partition(".")[0] for name in self.opaque.elements())
        listed = ", ".join(f"{dialect} {count}" for dialect, count in sorted(by_dialect.items()))
        return "\n".join([*lines, f"opaque ops: {listed or 'none'}"])


def _anew(module: Module, *, generic: bool) -> str:
    return syntax.format_module(module, generic=generic, as_read=False)


def _reread(text: str, version: Version) -> str:
    return _anew(syntax.parse(text, version=version), generic=False)


def _reads_differently(
    reader: TritonReader, expected: Reading, write: Callable[..., str], *arguments, **options
) -> str | None:
    try:
        return _difference(expected.generic, reader.read(write(*arguments, **options)).generic)
    except (Rejected, TritonIRError) as error:
        return str(error)


def _difference(expected: str, found: str) -> str | None:
    if expected == found:
        return None
    lines = difflib.unified_diff(expected.split("\n"), found.split("\n"), n=0, lineterm="")
    return "\n".join(line[:400] for line in list(lines)[2:6])


def _inner_first(op: Operation) -> Iterator[Operation]:
    for region in op.regions:
        for block in region.blocks:
            for inner in block:
                yield from _inner_first(inner)
    yield op


def _op_difference(module: Module, reading: Reading, reader: TritonReader) -> str | None:
    ours = [op for top in module.body for op in _inner_first(top) if op.name != "builtin.module"]
    theirs = deque(op for op in reading.ops if op[0] != "builtin.module")
    for op in ours:
        spec = dialects.lookup(op.name)
        own = spec.name_in(module.version) if spec else op.name
        # An opaque op may imply terminators that its text does not show.
        while theirs and theirs[0][0] != own and theirs[0][1:] == (0, []) and _in_opaque(op):
            theirs.popleft()
        name, count, types = theirs.popleft() if theirs else ("nothing", 0, [])
        found = own, len(generic_operands(op, module.version)), len(op.results)
        # Nor does its text show results that are not named.
        expected = name, count, len(types) if spec or op.results else 0
        if found != expected:
            return f"line {op.line}: name, operands and results are {found}, not {expected}"
        for result, text in zip(op.results if spec else (), types, strict=False):
            if str(result.type) != text and _as_triton_prints(result.type, reader) != text:
                return f"line {op.line}: a result of type {result.type}, Triton has {text}"
    return f"Triton has more ops, such as {theirs[0][0]}" if theirs else None


def _in_opaque(op: Operation) -> bool:
    return any(map(dialects.is_opaque, (op, *op.ancestors())))


def _as_triton_prints(type_: object, reader: TritonReader) -> str | None:
    """Hand-written layouts have fields in another order, or leave defaults out."""
    try:
        return reader.read(f"%0 = builtin.unrealized_conversion_cast to {type_}").ops[0][2][0]
    except Rejected:
        return None


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument(
        "--every", type=int, default=1, metavar="N", help="give Triton only every Nth part"
    )
    arguments = parser.parse_args()
    parts = [part for folder in arguments.folders for part in parts_under(folder.resolve())]
    if not parts:
        parser.error(f"found no {', '.join(SUFFIXES)} files")
    checker = Checker(available_readers())
    console = Console(stderr=True)
    for index, part in enumerate(track(parts, console=console, disable=not console.is_terminal)):
        checker.check(part, with_triton=index % arguments.every == 0)
    for reader in checker.readers.values():
        reader.close()
    for check, part, problem in checker.failures:
        print(f"FAILED {check}: {part.name}:{part.first_line}\n{problem}\n")
    print(checker.summary())
    return 1 if checker.failures else 0


if __name__ == "__main__":
    sys.exit(main())
