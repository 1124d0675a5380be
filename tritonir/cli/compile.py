"""tritonir-compile: a module to machine code, through the installed Triton."""

from __future__ import annotations

import argparse
import ast
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from tritonir import syntax
from tritonir.cli.common import UsageError, command_parser, run_command, write_output
from tritonir.diagnostics import TritonIRError, printable
from tritonir.launches.conditions import launch_condition
from tritonir.runtime.compiler import (
    LAYOUTS_REPLACED,
    STAGES,
    CompiledModule,
    chosen_target,
    compile_module,
)
from tritonir.runtime.installed import installed_triton
from tritonir.runtime.worker import DEFAULT_TIMEOUT, TIMEOUT_VARIABLE, time_limit
from tritonir.targets import Target, parse_target

_NAME = "tritonir-compile"
_EXAMPLES = (
    f"{_NAME} kernel.ttgir --stats",
    f"tritonir-opt --buffer-ops kernel.ttgir | {_NAME} --emit amdgcn",
    f"{_NAME} kernel.ttgir --target cuda:90 -o kernel.cubin",
)
_OUTPUTS = sorted({stage for stages in STAGES.values() for stage in stages})


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(_NAME, lambda: _compile(_parser().parse_args(argv)))


def _parser() -> argparse.ArgumentParser:
    description = "Compile TTGIR, TTIR or Gluon's source through Triton's back ends, with no GPU."
    parser = command_parser(_NAME, description, _EXAMPLES)
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: stdin")
    parser.add_argument("-o", dest="output", metavar="OUT", help="default: stdout")
    parser.add_argument(
        "--target", type=_target, help="such as gfx942 or cuda:90 (default: the module's own)"
    )
    parser.add_argument(
        "--emit",
        choices=_OUTPUTS,
        metavar="KIND",
        help=f"{', '.join(_OUTPUTS)} (default: what OUT's suffix names, else the binary; "
        "with no -o the assembly, or with --stats nothing)",
    )
    parser.add_argument(
        "--stats",
        action="store_true",
        help="print registers, spills, shared memory, instructions and branches to stderr",
    )
    parser.add_argument(
        "--option",
        type=_option,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an option of Triton's back end, such as waves_per_eu=2; repeatable",
    )
    parser.add_argument(
        "--timeout",
        type=_seconds,
        metavar="SECONDS",
        help=f"stop Triton after so long; 0 is never (default: ${TIMEOUT_VARIABLE}, "
        f"else {DEFAULT_TIMEOUT:g})",
    )
    return parser


def _seconds(text: str) -> float:
    try:
        return time_limit(text)
    except TritonIRError as error:
        raise argparse.ArgumentTypeError(error.diagnostic.message) from None


def _target(text: str) -> Target:
    try:
        return parse_target(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _option(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals or not name.isidentifier() or name in ("module", "target", "until", "timeout"):
        raise argparse.ArgumentTypeError(f"expected an option like waves_per_eu=2, not {text!r}")
    try:
        return name, ast.literal_eval({"true": "True", "false": "False"}.get(value, value))
    except (ValueError, SyntaxError):
        return name, value


def _compile(arguments: argparse.Namespace) -> None:
    module = syntax.load(arguments.file)
    target = chosen_target(module, arguments.target)
    kind = _kind_to_emit(arguments, target)
    until = kind
    if arguments.stats and kind != "hsaco":
        until = "amdgcn" if target.backend == "hip" else "cubin"
    options = dict(arguments.option)
    compiled = compile_module(module, target, until=until, timeout=arguments.timeout, **options)
    report = _report(compiled) if arguments.stats else ""
    if kind is not None:
        write_output(arguments.output, compiled.artifacts[kind])
    sys.stderr.write(report)
    for warning in _warnings(compiled):
        print(f"{_NAME}: warning: {printable(warning)}", file=sys.stderr)


def _kind_to_emit(arguments: argparse.Namespace, target: Target) -> str | None:
    stages = STAGES[target.backend]
    *_, assembly, binary = stages
    to_stdout = arguments.output in (None, "-")
    kind: str | None = arguments.emit
    if kind is None and to_stdout:
        return None if arguments.stats and arguments.output is None else assembly
    if kind is None:
        suffix = arguments.output.rpartition(".")[2]
        kind = suffix if suffix in _OUTPUTS else {"s": assembly, "ll": "llir"}.get(suffix, binary)
    if kind not in stages:
        raise UsageError(f"{target} has no {kind}: choose from {', '.join(stages)}")
    if kind == binary and to_stdout and sys.stdout.isatty():
        raise UsageError(f"a {kind} is binary: name a file for it with -o")
    return kind


def _report(compiled: CompiledModule) -> str:
    stats, is_amd = compiled.stats, compiled.target.backend == "hip"
    rows = {
        "kernel": compiled.name,
        "target": compiled.target,
        "triton": ".".join(map(str, installed_triton().version)),
        "registers": stats.registers,
        "scalar registers": stats.scalar_registers,
        "spills": stats.spills,
        "vector spills": stats.vector_spills if is_amd else None,
        "scalar spills": stats.scalar_spills if is_amd else None,
        "shared memory": f"{stats.shared_bytes} bytes",
        "occupancy": stats.occupancy and f"{stats.occupancy} waves per SIMD",
        "instructions": stats.instructions,
        "branches": stats.branches,
    }
    return "".join(f"{name}: {value}\n" for name, value in rows.items() if value is not None)


def _warnings(compiled: CompiledModule) -> Iterator[str]:
    unsaid = (remark for remark in compiled.remarks if remark.reason != LAYOUTS_REPLACED)
    yield from dict.fromkeys(remark.diagnostic.message for remark in unsaid)
    needed, limit = compiled.metadata.get("shared", 0), compiled.target.shared_memory_bytes
    if needed > limit:
        yield f"the kernel needs {needed} bytes of shared memory, but {compiled.target} has {limit}"
    if condition := launch_condition(compiled.module.kernel):
        yield f"this code does not check its condition, so its launcher must: {condition}"


if __name__ == "__main__":
    sys.exit(main())
