"""Compile the kernels in testdata/ to TTGIR, with no GPU, and write a launch file for each.

Every file with a `VARIANTS` list is compiled: see testdata/variants.py.
"""

import argparse
import dataclasses
import importlib
import json
import re
import sys
from pathlib import Path

from testdata.variants import Buffer, Variant
from tritonir.runtime import Example
from tritonir.runtime.frontend import trace
from tritonir.runtime.installed import installed_triton
from tritonir.targets import parse_target

ROOT = Path(__file__).resolve().parent.parent


def kernel_files() -> list[Path]:
    files = sorted((ROOT / "testdata").rglob("*.py"))
    return [file for file in files if re.search(r"^VARIANTS\b", file.read_text(), re.MULTILINE)]


def variants_in(file: Path) -> list[Variant]:
    name = ".".join(file.resolve().relative_to(ROOT).with_suffix("").parts)
    return importlib.import_module(name).VARIANTS


def example(value, large: bool):
    if not isinstance(value, Buffer):
        return value
    return Example(value.dtype, max(value.elements, 2**31 if large else 0), value.start)


def launch_entry(value) -> dict:
    if isinstance(value, Buffer):
        fields = dataclasses.asdict(value)
        return {"buffer": {key: item for key, item in fields.items() if item is not None}}
    return {"float": value} if isinstance(value, float) else {"int": int(value)}


def launch_text(variant: Variant, signature: dict[str, str]) -> str:
    passed = [name for name, kind in signature.items() if kind != "constexpr"]
    entries = [json.dumps({**launch_entry(variant.args[name]), "name": name}) for name in passed]
    grid = [*variant.grid, 1, 1][:3]
    return f'{{"grid": {grid}, "args": [\n  ' + ",\n  ".join(entries) + "\n]}\n"


def outputs(variant: Variant) -> dict[str, str]:
    """The text of each file of a variant, by name."""
    arguments = {name: example(value, variant.large) for name, value in variant.args.items()}
    text, signature = trace(variant.kernel, parse_target(variant.target), (), arguments)
    for folder in (installed_triton().folder.parent, ROOT):
        text = text.replace(f'"{folder}/', '"')
    return {
        f"{variant.name}.ttgir": text,
        f"{variant.name}.launch.json": launch_text(variant, signature),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="kernel files (default: all)")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if out of date")
    arguments = parser.parse_args()
    stale = False
    for file in arguments.files or kernel_files():
        for variant in variants_in(file):
            for name, text in outputs(variant).items():
                path = file.with_name(name)
                if path.exists() and path.read_text() == text:
                    continue
                stale = True
                print("out of date:" if arguments.check else "wrote", path)
                if not arguments.check:
                    path.write_text(text)
    return int(stale and arguments.check)


if __name__ == "__main__":
    sys.exit(main())
