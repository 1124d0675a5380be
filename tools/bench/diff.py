"""Times tritonir-diff on two caches, and checks what it says of the corpus's kernels.

    python -m tools.bench.diff CORPUS FOLDER [--every 3] [--kernels 500]

Triton 3.6 and 3.9, from TRITONIR_TRITONS and the installed one, each fill a cache in FOLDER with
the kernels that the corpus has for both. Those are then copied under new names, up to `--kernels`.
"""

import argparse
import difflib
import os
import resource
import subprocess
import sys
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import tritonir

_FILL = """
import re, sys, triton
from triton.backends.compiler import GPUTarget
for file in sys.argv[1:]:
    text = open(file).read()
    backend, chip = re.search(r'ttg.target = "(\\w+):(\\w+)', text).groups()
    lanes = int(re.search(r'threads-per-warp" = (\\d+)', text)[1])
    triton.compile(file, GPUTarget(backend, int(chip) if chip.isdigit() else chip, lanes))
"""


def twins(corpus, version):
    """Each file of that Triton, with the same kernel's for 3.9."""
    files = sorted(corpus.glob(f"*/*.{version}.ttgir"))
    pairs = ((file, file.with_name(file.name.replace(version, "3.9.0"))) for file in files)
    return [pair for pair in pairs if pair[1].exists()]


def fill_cache(cache, files, triton=None):
    path = {"PYTHONPATH": str(triton)} if triton else {}
    environment = os.environ | path | {"TRITON_CACHE_DIR": str(cache)}
    command = [sys.executable, "-W", "ignore", "-c", _FILL, *map(str, files)]
    subprocess.run(command, env=environment, check=True)


def multiply(cache, larger, count):
    entries = sorted(cache.glob("*/*.ttgir"), key=lambda file: (file.name, _settings(file)))
    for number, ir in enumerate(islice(cycle(entries), count)):
        (folder := larger / str(number)).mkdir(parents=True, exist_ok=True)
        name = f"@{tritonir.load(ir).kernel.name}".encode()
        for file in ir.parent.iterdir():
            data = file.read_bytes()
            # The cubin keeps its name, so only AMD's copies are renamed.
            if file == ir and b'"hip:' in data:
                data = data.replace(name + b"(", name + b"_%d(" % (number // len(entries)))
            (folder / file.name).write_bytes(data)


def _settings(file):
    text = file.read_text()
    return text.partition("ttg.target")[2][:16], "pointer_range" in text


def judge_the_corpus(corpus):
    for version in ("3.3.1", "3.6.0"):
        counts, plain, ours = Counter(), [], []
        for old, new in twins(corpus, version):
            (kernel,) = tritonir.diff(old, new, compile=0).kernels
            counts["the same" if kernel.is_same else "differ"] += 1
            counts["unexplained"] += not kernel.is_same and not kernel.lines
            texts = [file.read_text().splitlines() for file in (old, new)]
            matcher = difflib.SequenceMatcher(None, *texts)
            plain.append(len(texts[1]) - sum(block.size for block in matcher.get_matching_blocks()))
            ours.append(len(kernel.lines))
            migrated = tritonir.load(old)
            tritonir.migrate(migrated, "3.9")
            counts["unlike their own migration"] += not tritonir.diff(old, migrated).is_same
        print(f"{version} to 3.9.0: {len(plain)} pairs, {dict(counts)}")
        print(f"  median lines: {median(plain):.0f} of IR by diff, {median(ours):.0f} of Python")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=3, help="compile one pair in so many")
    parser.add_argument("--kernels", type=int, default=500)
    options = parser.parse_args()
    pairs, caches = twins(options.corpus, "3.6.0")[:: options.every], []
    tritons = Path(os.environ["TRITONIR_TRITONS"], "3.6.0"), None
    for name, files, triton in zip("AB", zip(*pairs, strict=True), tritons, strict=True):
        caches.append(options.folder / f"{name}{options.kernels}")
        if not caches[-1].exists():
            fill_cache(options.folder / name, files, triton)
            multiply(options.folder / name, caches[-1], options.kernels)
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [sys.executable, "-m", "tritonir.cli.diff", *caches, "-j", "1"]
    report = subprocess.run(command, capture_output=True, text=True).stdout
    after, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter() - start
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{report.splitlines()[-1]}: {seconds:.1f} s of CPU, {wall:.1f} s in all")
    judge_the_corpus(options.corpus)


if __name__ == "__main__":
    main()
