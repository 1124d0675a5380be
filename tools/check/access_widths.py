"""Compare predicted vector widths with the PTX or LLVM IR that the installed Triton emits.

    python -m tools.check.access_widths FILE.ttgir ...
    python -m tools.check.access_widths --random 20 --targets cuda:90 gfx942

Each access is given a source line of its own, and found again through the debug locations.
An access that LLVM merged with another or removed leaves nothing to compare, and is counted apart.
"""

import argparse
import re
import sys
from collections import Counter, defaultdict

import tritonir
from tools.support.staging_kernels import random_kernels
from tritonir.analysis.performance.bank_conflicts import shared_accesses
from tritonir.analysis.performance.coalescing import global_accesses
from tritonir.analysis.performance.conversions import layout_conversions
from tritonir.ir import Location
from tritonir.layouts import Conversion
from tritonir.targets import target_of

# LLVM counts on from an inline assembly block's line, so ops are placed well apart.
_LINES_PER_OP = 1000
_SCALAR_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "ptr": 64}
_TYPE = r"(?:<(\d+) x )?(i\d+|half|bfloat|float|double|ptr)\b"
_PLAIN = re.compile(rf"(?:= load|^\s*store) (?:volatile |atomic )?{_TYPE}.*addrspace\((\d)\)")
_PTX = re.compile(
    r"\b(?:ld|st|atom|red)\.(?:volatile\.)?(global|shared)[\w.:]*?(?:\.v(\d))?\.b?[bfus](\d+)(x2)?\b"
)
_MATRIX = re.compile(r"\b((?:ld|st)matrix)[\w.]*?\.(x\d)(\.trans)?")
_ASYNC = re.compile(r"cp\.async\.c[ag]\.shared\.global[^,]*,[^,]*, (0x[0-9a-f]+)")
_BUFFER = re.compile(r"raw\.ptr\.buffer\.(?:load|store)\.(?:v(\d+))?b?[if](\d+)")
_TO_LDS = re.compile(r"(?:buffer|global)\.load\.(?:async\.)?lds\([^,]*,[^,]*, i32 (\d+)")
_TRANSPOSING = re.compile(r"amdgcn\.ds\.(?:read|load)\.tr\d+\.b(\d+)")


def emitted(line):
    """(memory, width) of a line that is an access. A matrix op gives its name."""
    if match := _MATRIX.search(line):
        return "shared", f"{match[1]}.{match[2]}{match[3] or ''}"
    if match := _TRANSPOSING.search(line):
        return "shared", f"tr{match[1]}"
    if match := _ASYNC.search(line) or _TO_LDS.search(line):
        return "shared", 8 * int(match[1], 0)
    if match := _PTX.search(line):
        return match[1], int(match[2] or 1) * int(match[3]) * (2 if match[4] else 1)
    if match := _BUFFER.search(line):
        return "global", int(match[1] or 1) * int(match[2])
    if match := _PLAIN.search(line):
        bits = int(match[1] or 1) * max(8, _SCALAR_BITS.get(match[2]) or int(match[2][1:]))
        return "shared" if match[3] == "3" else "global", min(bits, 128)  # LLVM splits it.
    return None


def _expected(access):
    if "matrix" in access.instruction:
        return access.instruction.removesuffix(".b8")
    return f"tr{access.vector_bits}" if "_tr" in access.instruction else access.vector_bits


def _instructions(module):
    """(source line, text). AMD's machine code pairs up accesses, so there LLVM IR is read."""
    if target_of(module).backend == "cuda":
        ptx = tritonir.compile_module(module, until="ptx").artifacts["ptx"]
        for line, texts in re.findall(r"\.loc\s+\d+ (\d+)(.*?)(?=\.loc\s|\Z)", ptx, re.DOTALL):
            yield from ((int(line), text) for text in texts.splitlines())
        return
    llir = tritonir.compile_module(module, until="llir").artifacts["llir"]
    lines = dict(re.findall(r"^(!\d+) = !DILocation\(line: (\d+)", llir, re.MULTILINE))
    for text, place in re.findall(r"^(.*), !dbg (!\d+)", llir, re.MULTILINE):
        yield int(lines.get(place, 0)), text


def _emitted_widths(module):
    """For each (line of the IR, memory): the widths of the instructions that came of it."""
    for op in module.walk():
        op.loc = Location(f'"kernel.py":{_LINES_PER_OP * op.line}:1', {})
        op.mark_changed()
    found = defaultdict(set)
    for line, text in _instructions(module):
        if access := emitted(text):
            found[line // _LINES_PER_OP, access[0]].add(access[1])
    return found


def compare(module):
    """Yields (op, what it is, verdict, the prediction, the widths emitted)."""
    predicted = {a.op: ("global", a.vector_bits) for a in global_accesses(module)}
    for use in shared_accesses(module):
        if use.access and use.tensor:
            predicted[use.op] = "shared", _expected(use.access)
    found = _emitted_widths(module)
    for op, (memory, width) in predicted.items():
        seen = found[op.line, memory]
        verdict = "not found" if not seen else "equal" if seen == {width} else "different"
        yield op, memory, verdict, width, seen
    for op, cost, bits in layout_conversions(module):
        seen = found[op.line, "shared"]
        narrowest = min((width for width in seen if isinstance(width, int)), default=128)
        is_wrong = bool(seen) and (cost == Conversion.FREE or narrowest < (bits or 0))
        verdict = "different" if is_wrong else "used memory" if seen else "used no memory"
        yield op, f"conversion ({cost})", verdict, bits, seen


def _modules(options):
    yield from map(tritonir.load, options.files)
    for target in options.targets:
        for index, text in enumerate(random_kernels(target, options.random, options.seed)):
            yield tritonir.parse(text, filename=f"{target} kernel {index}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*")
    parser.add_argument("--random", type=int, default=0, help="random kernels for each target")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--targets", nargs="+", default=["cuda:90", "gfx942", "gfx950", "gfx1201"])
    counts = Counter()
    for module in _modules(parser.parse_args()):
        try:
            rows = list(compare(module))
        except tritonir.TritonIRError as error:
            print(f"{module.filename}: not compiled: {error.diagnostic.message}")
            counts["module", "not compiled"] += 1
            continue
        counts["module", "compiled"] += 1
        for op, what, verdict, width, seen in rows:
            counts[what, verdict] += 1
            if verdict == "different":
                print(f"{module.filename}:{op.line}: {op.name}: predicted {width}, emitted {seen}")
    for (what, verdict), count in sorted(counts.items()):
        print(f"{what} {verdict}: {count}")
    return any(verdict == "different" for _, verdict in counts)


if __name__ == "__main__":
    sys.exit(main())
