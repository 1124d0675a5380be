"""Take every case of the production kernels the whole way, with no GPU.

For gfx942, gfx950 and sm_90: parse, report layouts and conflicts, convert to buffer ops (on AMD,
for small and for large tensors), compile, and interpret before and after against NumPy.

    python -m tools.check.kernels [WORD ...]
"""

import argparse
import sys
from dataclasses import dataclass

import numpy as np

import tritonir
from testdata.pipeline import BUFFER_OPS, ir_arguments, ttgir
from tools.support.kernel_cases import CASES, unwritten_memory_poisoned
from tritonir.analysis.addresses.accesses import accesses_of
from tritonir.analysis.performance.coalescing import global_accesses
from tritonir.view import report

# A target, and whether its tensors are taken to be over 2 GiB, which only matters on AMD.
WAYS = [(amd, large) for amd in ("gfx942", "gfx950") for large in (False, True)]
WAYS.append(("cuda:90", False))


def check_report(module):
    found = report(module)
    assert found["layouts"]
    assert not [layout["error"] for layout in found["layouts"] if "error" in layout]
    # No rule is published for how wgmma reads its operands.
    counted = [use for use in found["shared_accesses"] if use["op"] != "ttng.warp_group_dot"]
    assert not [use["note"] for use in counted if "note" in use]
    assert len(found["global_accesses"]) == len(accesses_of(module.kernel)) > 0
    assert all(conversion["cost"] for conversion in found["conversions"])


def convert(module):
    widths = [access.vector_bits for access in global_accesses(module)]
    remarks = tritonir.run_passes(module, BUFFER_OPS).remarks
    left = [str(remark) for remark in remarks if remark.status == "left"]
    assert not accesses_of(module.kernel), "\n".join(["accesses were left:", *left])
    after = [access.vector_bits for access in global_accesses(module)]
    assert np.all(np.greater_equal(after, widths)), f"vectors of {widths} bits became {after}"


def check_machine_code(module):
    compiled = tritonir.compile_module(module)
    needed, available = compiled.metadata["shared"], compiled.target.shared_memory_bytes
    assert needed <= available, f"needs {needed} bytes of shared memory, of {available}"
    if compiled.target.backend == "hip":
        plain = [name for name in compiled.stats.opcodes if name.startswith(("global_", "flat_"))]
        assert not plain, f"the machine code still has {plain}"


@dataclass(frozen=True)
class WholeWay:
    target: str
    large: bool
    compile: bool

    def __call__(self, call):
        module = ttgir(call, self.target, large=self.large)
        is_marked_small = "tt.pointer_range" in str(module)
        assert is_marked_small == (self.target.startswith("gfx") and not self.large)
        check_report(module)
        original = tritonir.parse(str(module), filename="before", version=module.version)
        if self.target.startswith("gfx"):
            convert(module)
        if self.compile:
            check_machine_code(module)
        launch = tritonir.Launch.of(call.grid, *ir_arguments(module, call))
        comparison = tritonir.compare(original, module, launch, check_hints=True)
        before, after, difference, _ = comparison
        assert not comparison.vacuous, comparison.vacuous
        assert difference is None, str(difference)
        assert not (reports := before.reports + after.reports), "\n".join(map(str, reports))
        launch.write_back(after.memory)


def check(name, target, large, *, compile=True):
    problem = CASES[name]()
    with unwritten_memory_poisoned():
        error = problem.error(WholeWay(target, large, compile))
    assert error <= problem.tolerance, f"differs from NumPy by {error:.2g}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="*", help="check only cases with one of these in the name")
    parser.add_argument("--no-compile", action="store_true", help="leave out the slowest step")
    arguments = parser.parse_args()
    names = [name for name in CASES if any(word in name for word in arguments.words or [""])]
    if not names:
        parser.error("no such case; there are: " + ", ".join(CASES))
    failures = 0
    for name in names:
        for target, large in WAYS:
            try:
                check(name, target, large, compile=not arguments.no_compile)
            except (AssertionError, tritonir.TritonIRError) as error:
                failures += 1
                print(f"{name}, {target}{', large' * large}: {error}", flush=True)
    total = len(names) * len(WAYS)
    print(f"{total - failures} of {total} went the whole way")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
