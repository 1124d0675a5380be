"""Checks `--triton-version` against real Tritons, on every IR file under some folders.

    python -m tools.check.migration FOLDER_OR_ARCHIVE... --to 3.9 [--from 3.3 3.6] [--compile]

Each file is migrated, read by the Triton it was migrated for, and compared with what that Triton
prints back, since Triton drops some spellings without a word. Other Tritons than the installed one
are looked for in the folder that TRITONIR_TRITONS names. --compile also compiles each result to
machine code, with the installed Triton: put another on PYTHONPATH to test that one. The comparison
is literal, so it suits files that a Triton printed better than hand-written ones.
"""

from __future__ import annotations

import argparse
import re
import sys
from collections import Counter
from itertools import zip_longest
from pathlib import Path

from rich.console import Console
from rich.progress import track

from tools.check.conformance import Part, parts_under
from tools.support.triton_reader import Rejected, TritonReader, available_readers
from tritonir import Module, TritonIRError, compile_module, migrate, parse
from tritonir.dialects.table import version_text
from tritonir.ir import Version
from tritonir.runtime.installed import installed_triton
from tritonir.transforms.migrate import parse_version


def outline(module: Module) -> list[str]:
    """A line for each op, with all that matters of it but names and positions."""
    numbers: dict[object, int] = {}
    lines = []
    for op in module.walk():
        if op.name == "builtin.module" and not op.attributes:  # Triton adds one where none is.
            continue
        operands = [numbers.setdefault(value, len(numbers)) for value in op.operands]
        attributes = sorted(f"{name} = {item}" for name, item in op.attributes.items())
        arguments = [value for r in op.regions for block in r.blocks for value in block.arguments]
        types = [str(value.type) for value in (*op.results, *arguments)]
        lines.append(f"{op.name} {operands} {attributes} {types}")
    return lines


def changed_by_triton(module: Module, reader: TritonReader) -> str | None:
    """How the module differs once that Triton has read and printed it, if it does."""
    try:
        back = parse(reader.read(str(module)).custom, version=module.version)
    except Rejected as error:
        return f"Triton rejects it: {error}"
    for ours, theirs in zip_longest(outline(module), outline(back)):
        if ours != theirs:
            return f"Triton changes\n  {ours}\ninto\n  {theirs}"
    return None


def check(part: Part, target: Version, reader: TritonReader, compiles: bool) -> tuple[str, str]:
    """The outcome, and what there is to say about it."""
    try:
        module = parse(
            part.text, filename=part.name, version=part.version, first_line=part.first_line
        )
    except TritonIRError as error:
        return "FAILED", str(error)
    try:
        migrate(module, target)
    except TritonIRError as error:
        return "no counterpart", re.sub(r" has no counterpart.*", "", error.diagnostic.message)
    try:
        if problem := changed_by_triton(module, reader):
            return "FAILED", problem
        if compiles:
            compile_module(module)
    except TritonIRError as error:
        return "FAILED", str(error)
    return "compiled" if compiles else "read back unchanged", ""


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--to", nargs="+", type=parse_version, required=True, metavar="3.x")
    parser.add_argument("--from", nargs="+", type=parse_version, dest="sources", metavar="3.x")
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    options = parser.parse_args()
    readers = available_readers()
    if missing := set(options.to) - readers.keys():
        parser.error(f"found no Triton {version_text(min(missing))}")
    if options.compile and options.to != [installed_triton().version]:
        parser.error("--compile needs --to to be the Triton that Python imports")

    parts = [part for folder in options.folders for part in parts_under(folder.resolve())]
    parts = [part for part in parts if not options.sources or part.version in options.sources]
    jobs = [(p, to) for to in options.to for p in parts if p.version != to][:: options.every]
    if not jobs:
        parser.error("found no files to migrate")
    counts: Counter[tuple[str, str, str]] = Counter()
    console = Console(stderr=True)
    for part, target in track(jobs, console=console, disable=not console.is_terminal):
        outcome, detail = check(part, target, readers[target], options.compile)
        way = f"{version_text(part.version) if part.version else 'any'} to {version_text(target)}"
        if outcome == "FAILED":
            print(f"FAILED {way}: {part.name}:{part.first_line}\n{detail}\n", flush=True)
        counts[way, outcome, detail if outcome == "no counterpart" else ""] += 1
    for reader in readers.values():
        reader.close()
    for (way, outcome, detail), count in sorted(counts.items()):
        print(f"{way}: {count} {outcome}{detail and ': '}{detail}")
    return any(outcome == "FAILED" for _, outcome, _ in counts)


if __name__ == "__main__":
    sys.exit(main())
