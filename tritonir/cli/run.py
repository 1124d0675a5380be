"""tritonir-run: run a kernel on a launch file, check the launch, or compare two runs."""

from __future__ import annotations

import argparse
import io
import sys
import warnings
from collections.abc import Sequence
from math import isfinite, prod
from typing import Any

from tritonir import syntax
from tritonir.cli.common import (
    EXIT_FAILURE,
    UsageError,
    command_parser,
    run_command,
    write_output,
)
from tritonir.cli.progress import delayed_progress
from tritonir.diagnostics import printable
from tritonir.interpreter import Launch, RunResult, Tolerance
from tritonir.ir import Module
from tritonir.runtime import devices
from tritonir.transforms.framework.registry import import_file

_EXAMPLES = (
    "tritonir-run kernel.ttgir --launch launch.json -o results.npz",
    "tritonir-run kernel.ttgir --launch launch.json --compare converted.ttgir",
    "tritonir-run kernel.ttgir --launch launch.json --device cuda --compare-device cpu --bench",
    "tritonir-run converted.ttgir --launch launch.json --check-only",
)
_RUN_FLAGS = ("output", "compare", "compare_device", "sample", "bench", "counts", "check_hints")


def main(argv: Sequence[str] | None = None) -> int:
    return run_command("tritonir-run", lambda: _main(argv))


def _parser() -> argparse.ArgumentParser:
    description = "Run a Triton kernel's IR on the CPU, a GPU or an emulator, and compare runs."
    parser = command_parser("tritonir-run", description, _EXAMPLES)
    add = parser.add_argument
    add("file", nargs="?", default="-", metavar="FILE", help="TTGIR or TTIR; - or none is stdin")
    add("--launch", required=True, metavar="LAUNCH.json", help="the grid and the arguments")
    add("--device", choices=devices.DEVICES, default="cpu", help="where to run (default: cpu)")
    add("-o", "--output", metavar="RESULTS.npz", help="save FILE's buffers as arg0, arg1, ...")
    add("--check-only", action="store_true", help="only say whether the kernel accepts the launch")
    add("--sample", type=_count, metavar="N", help="run N programs, on the CPU or the emulator")
    add("--bench", action="store_true", help="print the median time of a launch")
    add("--counts", action="store_true", help="print what the emulator executed")
    add("--check-hints", action="store_true", help="on the CPU, warn of a false tl.multiple_of")
    add("--assembly", metavar="FILE.py", help="first run this, for its register_assembly calls")
    add("--strict", action="store_true", help="fail on warnings, such as a vacuous comparison")
    add = parser.add_argument_group("comparing memory after two runs").add_argument
    add("--compare", metavar="OTHER", help="run this IR too, as a rewrite of FILE")
    add("--compare-device", choices=devices.DEVICES, help="where the second run is made")
    add("--exact", action="store_true", help="compare bit for bit (default if both are on the CPU)")
    add("--rtol", type=_tolerance, help="relative tolerance (default: a few rounding steps)")
    add("--atol", type=_tolerance, help="absolute tolerance (default: rtol times a typical value)")
    return parser


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, not {text!r}")
    return int(text)


def _tolerance(text: str) -> float:
    try:
        if isfinite(number := float(text)) and number >= 0:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number from 0 up, not {text!r}")


def _check_usage(args: argparse.Namespace) -> None:
    has_tolerance = args.rtol is not None or args.atol is not None
    used = {args.device, args.compare_device or args.device}
    if args.check_only and (given := [flag for flag in _RUN_FLAGS if getattr(args, flag)]):
        raise UsageError(
            f"--check-only runs nothing, so it takes no --{given[0].replace('_', '-')}"
        )
    if (args.exact or has_tolerance) and not (args.compare or args.compare_device):
        raise UsageError("--exact, --rtol and --atol need --compare or --compare-device")
    if args.exact and has_tolerance:
        raise UsageError("--exact takes no --rtol or --atol")
    if args.file == args.compare == "-":
        raise UsageError("only one of FILE and OTHER can be stdin")
    if args.counts and "emulator" not in used:
        raise UsageError("--counts needs the device 'emulator'")
    if args.check_hints and "cpu" not in used:
        raise UsageError("--check-hints needs the device 'cpu'")
    if args.sample and used <= set(devices.GPUS):
        raise UsageError("a GPU runs the whole grid: --sample needs the CPU or the emulator")


def _main(argv: Sequence[str] | None) -> int:
    args = _parser().parse_args(argv)
    _check_usage(args)
    if args.assembly:
        import_file(args.assembly)
    launch, module = Launch.load(args.launch), _load(args.file)
    if args.check_only:
        return _check(args, module, launch)
    if args.compare or args.compare_device:
        result, passed = _compare(args, module, launch)
    else:
        with delayed_progress("programs") as progress:
            result = devices.run(module, launch, args.device, progress=progress, **_options(args))
        passed = _summarise(args, module, launch, args.device, result)
    if passed and args.output:
        saved = io.BytesIO()
        result.memory.save(saved)
        write_output(args.output, saved.getvalue())
    return 0 if passed else EXIT_FAILURE


def _options(args: argparse.Namespace) -> dict[str, Any]:
    return {"sample": args.sample, "bench": args.bench, "check_hints": args.check_hints}


def _load(path: str) -> Module:
    module = syntax.load(path)
    syntax.verify(module)
    return module


def _check(args: argparse.Namespace, module: Module, launch: Launch) -> int:
    with delayed_progress("programs") as progress:
        reports = devices.check_launch(module, launch, progress=progress)
    for report in reports:
        _say(report)
    refused = any(report.is_error or args.strict for report in reports)
    _say(f"@{module.kernel.name} {'does not accept' if refused else 'accepts'} this launch")
    return EXIT_FAILURE if refused else 0


def _compare(args: argparse.Namespace, module: Module, launch: Launch) -> tuple[RunResult, bool]:
    other = _load(args.compare) if args.compare else module
    pair = args.device, args.compare_device or args.device
    has_tolerance = args.rtol is not None or args.atol is not None
    unsaid = warnings.catch_warnings(action="ignore", category=devices.ComparisonWarning)
    with delayed_progress("programs") as progress, unsaid:
        comparison = devices.compare(
            module,
            other,
            launch,
            pair,
            tolerance=Tolerance(args.rtol, args.atol) if has_tolerance else None,
            exact=args.exact,
            progress=progress,
            **_options(args),
        )
    passed = _summarise(args, module, launch, pair[0], comparison.first)
    passed &= _summarise(args, other, launch, pair[1], comparison.second)
    for report in comparison.reports:
        _say(report)
        passed &= not (args.strict and report.diagnostic.severity == "warning")
    _say(_verdict(comparison))
    return comparison.first, passed and not comparison.difference


def _verdict(comparison: devices.Comparison) -> str:
    if comparison.difference:
        return f"error: memory differs: {printable(str(comparison.difference))}"
    count = f"{comparison.compared} element{'s' * (comparison.compared != 1)} compared"
    if comparison.vacuous:
        return f"this launch shows nothing about the kernels ({count})"
    if comparison.excused:
        return f"memory agrees wherever the first kernel defines it ({count})"
    words = "agrees within rounding" if comparison.tolerance else "is identical, bit for bit"
    return f"memory {words} ({count})"


def _summarise(
    args: argparse.Namespace, module: Module, launch: Launch, device: str, result: RunResult
) -> bool:
    """Print a run's warnings and figures, and say whether it passes."""
    for report in result.reports:
        _say(report)
    total = prod(launch.grid)
    is_sample = args.sample and args.sample < total and device not in devices.GPUS
    count = f"{args.sample} of {total}" if is_sample else total
    _say(f"{module.filename}: ran {count} program{'s' * (total != 1)} on {result.device}")
    if result.median_time is not None:
        _say(f"median time: {result.median_time * 1e3:.4f} ms over {len(result.times)} runs")
    elif args.bench:
        _say(f"{result.device} gives no time")
    if args.counts and result.counts:
        _say(result.counts)
    return not (args.strict and result.reports)


def _say(message: object) -> None:
    print(message, file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
