"""`python -m tritonir SCRIPT`: runs a program as it is, with tritonir turned on."""

from __future__ import annotations

import argparse
import contextlib
import os
import runpy
import sys
from collections.abc import Sequence

from tritonir.cli.common import UsageError, command_parser, run_command

NAME = "python -m tritonir"
_DESCRIPTION = "Run a Python script or module with no edit, and act on its Triton kernels."
_EXAMPLES = (
    f"{NAME} --accelerate train.py --epochs 3",
    f"{NAME} --record recording train.py && tritonir-check recording",
    f"{NAME} --passes 'buffer-ops{{guard=launch}}' -m vllm.entrypoints.cli.main serve",
)


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(NAME, _DESCRIPTION, _EXAMPLES)
    add = parser.add_argument
    add("--accelerate", action="store_true", help="speed the kernels up, and say what was gained")
    add("--choose", choices=("timing", "model"), default="timing", help="how to choose a variant")
    add("--variants", type=int, default=4, metavar="N", help="the most for a kernel (default: 4)")
    add("--passes", metavar="PIPELINE", help="run these passes in every compilation")
    add("--record", metavar="DIR", help="save each distinct kernel and launch, for tritonir-check")
    add("--prove", action="store_true", help="use no rewrite that is not proved")
    add("-m", dest="is_module", action="store_true", help="SCRIPT is the name of a module")
    add("script", metavar="SCRIPT")
    add("arguments", nargs=argparse.REMAINDER, metavar="ARGS", help="passed to the script")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """The script's own errors and exit status pass through as Python would give them."""
    chosen: list[argparse.Namespace] = []
    with contextlib.ExitStack() as hooks:
        status = run_command(NAME, lambda: chosen.append(_turn_on(argv, hooks)))
        for options in chosen:
            sys.argv = [options.script, *options.arguments]
            if options.is_module:
                runpy.run_module(options.script, run_name="__main__", alter_sys=True)
            else:
                sys.path[0] = os.path.dirname(os.path.realpath(options.script))
                runpy.run_path(os.path.abspath(options.script), run_name="__main__")
    return status


def _turn_on(argv: Sequence[str] | None, hooks: contextlib.ExitStack) -> argparse.Namespace:
    options = _parser().parse_args(argv)
    if not (options.accelerate or options.passes or options.record):
        raise UsageError("say what to do: --accelerate, --passes or --record")
    if not options.is_module:
        os.stat(options.script)
    if options.record:
        from tritonir.runtime.recording import record

        hooks.enter_context(record(options.record))
    if options.passes:
        from tritonir.runtime.jit.hook import use_passes

        hooks.callback(
            hooks.enter_context(use_passes(options.passes, prove=options.prove)).print_remarks
        )
    if options.accelerate:
        from tritonir.runtime.acceleration import accelerate

        acceleration = accelerate(
            variants=options.variants, choose=options.choose, prove=options.prove
        )
        hooks.callback(hooks.enter_context(acceleration).print_report)
    return options
