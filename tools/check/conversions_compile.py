"""Check that each AMD file of the corpus, once converted, compiles in the Triton that wrote it.

Files of the installed Triton's version are compiled here. `--tritons` names a folder with one
`pip install --target` folder per other version, named like 3.6.0.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from tritonir import syntax
from tritonir.diagnostics import TritonIRError
from tritonir.runtime import compile_module
from tritonir.runtime.installed import installed_triton
from tritonir.transforms.framework.manager import run_passes

PIPELINES = {
    "large": ["buffer-ops{guard=launch atomics=true}", "buffer-ops{guard=kernel atomics=true}"],
    "small": ["buffer-ops{atomics=true}", "buffer-ops{trust=all atomics=true}"],
}


def version_of(entry: dict) -> tuple[int, ...]:
    return tuple(map(int, entry["triton"].split(".")[:2]))


def failure_of(file: Path, pipeline: str) -> str | None:
    version = installed_triton().version
    try:
        module = syntax.parse(file.read_text(), filename=str(file), version=version)
        run_passes(module, pipeline)
        # Before 3.6, linking needs ROCm.
        compile_module(module, until="amdgcn" if version < (3, 6) else None)
    except TritonIRError as error:
        return f"{file.name}, {pipeline}:\n{error}"
    return None


def check_installed(corpus: Path, entries: list[dict], step: int) -> bool:
    version = installed_triton().version
    own = [entry for entry in entries if version_of(entry) == version][::step]
    jobs = [
        (corpus / entry["file"], passes) for entry in own for passes in PIPELINES[entry["mode"]]
    ]
    failures = [failure for job in jobs if (failure := failure_of(*job))]
    compiled = f"{len(jobs) - len(failures)} of {len(jobs)} conversions of {len(own)} files compile"
    print(*failures, f"Triton {version[0]}.{version[1]}: {compiled}", sep="\n", flush=True)
    return bool(jobs) and not failures


def check_in(folder: Path, corpus: Path, step: int) -> bool:
    if not folder.is_dir():
        print(f"Triton {folder.name}: not found at {folder}")
        return False
    search_path = [str(folder), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(search_path)}
    command = [sys.executable, "-m", __spec__.name, str(corpus), "--every", str(step)]
    return subprocess.run(command, env=environment).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the unpacked corpus, with its manifest.json")
    parser.add_argument("--tritons", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every N-th file")
    arguments = parser.parse_args()
    manifest = json.loads((arguments.corpus / "manifest.json").read_text())
    entries = [entry for entry in manifest if entry["arch"].startswith("gfx")]
    passed = [check_installed(arguments.corpus, entries, arguments.every)]
    if arguments.tritons:
        others = {e["triton"] for e in entries if version_of(e) != installed_triton().version}
        folders = [arguments.tritons / name for name in sorted(others)]
        passed += [check_in(folder, arguments.corpus, arguments.every) for folder in folders]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
