"""Times `tritonir-opt --buffer-ops` beside Triton's own parser, buffer-op passes and printer.

    python -m tools.bench.opt process KERNEL.ttgir   whole processes: time and peak memory
    python -m tools.bench.opt corpus FOLDER          one process, over the gfx942 files of 3.9
    python -m tools.bench.opt scaling KERNEL.ttgir   1, 10 and 100 times the ops
    python -m tools.bench.opt lifting KERNEL.ttgir   --lift-to-ttir on 5 to 60 copies of its loops

Times are CPU times, and the two sides take turns, so that other load on the machine cancels.
"""

from __future__ import annotations

import argparse
import compileall
import gc
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import tritonir
from tritonir import Builder, Module, clone, load, migrate, run_passes
from tritonir.ir import StringAttr

OPT = str(Path(sysconfig.get_path("scripts"), "tritonir-opt"))
PEER = """
import sys
from triton._C.libtriton import amd, ir, passes

context = ir.context()
ir.load_dialects(context)
amd.load_dialects(context)


def convert(path):
    module = ir.parse_mlir_module(path, context)
    manager = ir.pass_manager(context)
    amd.passes.ttgpuir.add_canonicalize_pointers(manager)
    passes.common.add_canonicalizer(manager)
    amd.passes.ttgpuir.add_convert_to_buffer_ops(manager, "gfx942", True, False)
    amd.passes.ttgpuir.add_optimize_buffer_op_ptr(manager)
    manager.run(module, "buffer-ops")
    return str(module)


if __name__ == "__main__":
    sys.stdout.write(convert(sys.argv[1]))
"""
# A child's peak memory starts at its parent's, so a small process starts the one that is measured.
MEASURE = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def process_costs(commands: list[list[str]], repeats: int) -> list[Cost]:
    """The median of each command. Both sides have their bytecode cached, as once installed."""
    compileall.compile_dir(os.path.dirname(tritonir.__file__), quiet=1)
    samples: list[list[Cost]] = [[] for _ in commands]
    for _ in range(repeats):
        for command, found in zip(commands, samples, strict=True):
            answer = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *command])
            found.append(Cost(*map(float, answer.split())))
    return [Cost(*map(statistics.median, zip(*found, strict=True))) for found in samples]


def bench_process(kernel: Path, repeats: int) -> None:
    module = load(kernel)
    migrate(module, "3.9")
    with tempfile.NamedTemporaryFile("w", suffix=".ttgir") as migrated:
        print(module, file=migrated, flush=True)
        commands = {
            "bare Python": [sys.executable, "-c", "pass"],
            "libtriton script": [sys.executable, "-c", PEER, migrated.name],
            "tritonir-opt": [OPT, "--buffer-ops", str(kernel)],
            "tritonir-opt, migrating too": [
                OPT,
                "--buffer-ops",
                "--triton-version=3.9",
                str(kernel),
            ],
        }
        costs = process_costs(list(commands.values()), repeats)
    peer = costs[1]
    for name, cost in zip(commands, costs, strict=True):
        print(
            f"{name:28} {cost.seconds:6.3f} s ({cost.seconds / peer.seconds:.2f}x)"
            f" {cost.mebibytes:6.1f} MiB ({cost.mebibytes / peer.mebibytes:.2f}x)"
        )


def convert(path: str) -> str:
    module = load(path)
    run_passes(module, "buffer-ops")
    return str(module)


def bench_corpus(folder: Path, _repeats: int) -> None:
    """Each side reads each file once, and libtriton keeps one context for all."""
    namespace: dict[str, Callable[[str], str]] = {}
    exec(PEER, namespace)
    sides = {"libtriton": namespace["convert"], "tritonir": convert}
    files = sorted(map(str, folder.rglob("*.gfx942.3.9.0.ttgir")))
    if not files:
        sys.exit(f"found no *.gfx942.3.9.0.ttgir under {folder}")
    for side in sides.values():
        side(files[-1])
    for mode in ("small", "large"):
        gc.collect()
        totals = dict.fromkeys(sides, 0.0)
        chosen = [file for file in files if f".{mode}." in file]
        for file in chosen:
            for name, side in sides.items():
                start = time.process_time()
                side(file)
                totals[name] += time.process_time() - start
        if chosen:
            theirs, ours = (total / len(chosen) * 1000 for total in totals.values())
            print(
                f"{len(chosen)} {mode} kernels: libtriton {theirs:.1f} ms each, "
                f"tritonir {ours:.1f} ms ({ours / theirs:.2f}x)"
            )


def with_longer_body(kernel: Path, copies: int) -> Module:
    module = load(kernel)
    *body, end = module.kernel.body.entry.ops
    for _ in range(copies - 1):
        mapping = {}
        for op in body:
            Builder.before(end).insert(clone(op, mapping))
    return module


def with_more_functions(kernel: Path, copies: int) -> Module:
    module = load(kernel)
    function = module.kernel
    for number in range(1, copies):
        copy = Builder.after(function.op).insert(clone(function.op))
        copy.set_attribute("sym_name", StringAttr(f"{function.name}_{number}"))
    return module


GROWTHS = {"one function": with_longer_body, "many functions": with_more_functions}


def bench_lifting(kernel: Path, _repeats: int) -> None:
    """Linear growth keeps the time for each copy level."""
    run_passes(load(kernel), "lift-to-ttir")
    for title, grow in GROWTHS.items():
        for copies in (5, 15, 30, 60):
            module = grow(kernel, copies)
            start = time.process_time()
            run_passes(module, "lift-to-ttir")
            seconds = time.process_time() - start
            print(f"{title:14} {copies:3} copies {seconds:6.2f} s {seconds / copies:6.3f} s each")


def bench_scaling(kernel: Path, repeats: int) -> None:
    """Cost beyond that of the kernel itself, per added op. Linear growth keeps it level."""
    for title, grow in GROWTHS.items():
        with tempfile.TemporaryDirectory() as folder:
            sizes, commands = [], []
            for copies in (1, 10, 100):
                module, path = grow(kernel, copies), Path(folder, f"{copies}.ttgir")
                path.write_text(str(module))
                sizes.append(len(module.walk()))
                commands.append([OPT, "--buffer-ops", str(path)])
            costs = process_costs(commands, repeats)
        for size, cost in zip(sizes, costs, strict=True):
            line = f"{title:14} {size:6} ops {cost.seconds:6.3f} s {cost.mebibytes:6.1f} MiB"
            if added := size - sizes[0]:
                seconds, memory = (
                    (now - was) / added for now, was in zip(cost, costs[0], strict=True)
                )
                line += f"   per added op {seconds * 1e6:5.1f} us {memory * 1024:5.2f} KiB"
            print(line)


def main() -> None:
    benchmarks = {"process": bench_process, "corpus": bench_corpus, "scaling": bench_scaling}
    benchmarks["lifting"] = bench_lifting
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("path", type=Path)
    parser.add_argument("--repeats", type=int, default=9, help="runs of each process")
    options = parser.parse_args()
    benchmarks[options.benchmark](options.path, options.repeats)


if __name__ == "__main__":
    main()
