"""Triton-Sanitizer beside tritonir-check on the known bugs: python -m tools.bench.sanitizer SHARED

It needs torch, and triton-viz 3.0 and Triton 3.6 first on PYTHONPATH. Times are CPU time, without
imports. The sanitizer starts from the Python and tritonir from the IR.
"""

import json
import re
import runpy
import signal
import sys
from pathlib import Path
from time import process_time

import torch
import triton_viz
from triton_viz.clients import Sanitizer

from tools.bench.checker import known_bugs, timed

MOST_SECONDS = 15
_DTYPES = {"f16": "float16", "bf16": "bfloat16", "f32": "float32", "i8": "int8", "i32": "int32"}


class OutOfTime(BaseException):
    pass


def _argument(entry):
    if "buffer" not in entry:
        return entry.get("int", entry.get("float"))
    buffer = entry["buffer"]
    dtype = getattr(torch, _DTYPES[buffer["dtype"]])
    if "values" in buffer:
        return torch.tensor(buffer["values"], dtype=dtype)
    # Pages that are never touched cost nothing.
    return torch.empty(buffer["elements"], dtype=dtype)[buffer.get("start", 0) :]


def _stop(*_):
    raise OutOfTime


def sanitized(folder):
    source, launch = (
        runpy.run_path(folder / "kernel.py"),
        json.loads((folder / "launch.json").read_text()),
    )
    settings = re.findall(r"(\w+)=(\d+)", source["__doc__"].partition("Compiled by")[2])
    sanitizer = Sanitizer(abort_on_error=False)
    kernel = triton_viz.trace(sanitizer)(source["bug"])
    arguments, start = [_argument(entry) for entry in launch["args"]], process_time()
    signal.signal(signal.SIGPROF, _stop)
    signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
    try:
        kernel[tuple(launch["grid"])](*arguments, **{name: int(n) for name, n in settings})
        outcome = "finished"
    except OutOfTime:
        outcome = "stopped"
    except Exception as error:
        outcome = f"failed: {str(error)[:60]!r}"
    signal.setitimer(signal.ITIMER_PROF, 0)
    return f"{len(sanitizer.records)} reports, {outcome}, {process_time() - start:.2f} s"


if __name__ == "__main__":
    triton_viz.config.virtual_memory = True
    for row, folder in known_bugs(Path(sys.argv[1])):
        report, seconds = timed(folder / "bug.ttgir", folder / "launch.json")
        ours = f"tritonir {len(report.errors)} errors, {seconds:.2f} s"
        print(f"{row['name']}: {sanitized(folder)}; {ours}", flush=True)
