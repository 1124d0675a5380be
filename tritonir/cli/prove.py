"""tritonir-prove: prove that a rewritten kernel does what the original does, or refute it."""

from __future__ import annotations

import argparse
import os
import shlex
import sys
from collections.abc import Sequence
from math import isfinite

from tritonir import syntax
from tritonir.cli.common import EXIT_FAILURE, UsageError, command_parser, run_command, write_output
from tritonir.diagnostics import printable
from tritonir.runtime.proving import SECONDS, prove

_NAME = "tritonir-prove"
_EXAMPLES = (
    "tritonir-prove kernel.ttgir converted.ttgir",
    "tritonir-opt kernel.ttgir --buffer-ops=guard=launch | tritonir-prove kernel.ttgir -",
    "tritonir-prove kernel.ttgir converted.ttgir --counterexample launch.json",
)


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(_NAME, lambda: _main(argv))


def _parser() -> argparse.ArgumentParser:
    description = "Prove that a rewrite does what the original does, or find a launch where not."
    parser = command_parser(_NAME, description, _EXAMPLES)
    add = parser.add_argument
    add("before", metavar="BEFORE", help="the original, as TTGIR or TTIR; - is stdin")
    add("after", metavar="AFTER", help="its rewrite")
    add("--format", choices=("text", "json"), default="text")
    limit = f"of CPU time, after which the verdict is unknown (default: {SECONDS:g})"
    add("--timeout", type=_seconds, default=SECONDS, metavar="SECONDS", help=limit)
    fact = "take a fact about the launch for granted, such as 'stride >= 0'; repeatable"
    add("--assume", action="append", default=[], metavar="FACT", help=fact)
    add("--counterexample", metavar="LAUNCH.json", help="where to write one, if there is one")
    return parser


def _seconds(text: str) -> float:
    try:
        if isfinite(number := float(text)) and number > 0:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number above 0, not {text!r}")


def _main(argv: Sequence[str] | None) -> int:
    args = _parser().parse_args(argv)
    if args.before == args.after == "-":
        raise UsageError("only one of BEFORE and AFTER can be stdin")
    taken = map(os.path.realpath, (args.before, args.after, "-"))
    if args.counterexample and os.path.realpath(args.counterexample) in taken:
        raise UsageError("--counterexample needs a file of its own")
    before, after = syntax.load(args.before), syntax.load(args.after)
    proof = prove(before, after, assume=args.assume, timeout=args.timeout)
    lines = [proof.to_json() if args.format == "json" else str(proof)]
    if proof.counterexample and args.format == "text":
        file = args.counterexample or "LAUNCH.json"
        command = ["tritonir-run", args.before, "--launch", file, "--compare", args.after]
        command += ["--sample", str(proof.sample)] if proof.sample else []
        advice = "to see it" if args.counterexample else "to see it, save that and run"
        lines.append(f"{advice}: {printable(shlex.join(command))}")
    write_output(None, "\n".join(lines) + "\n")
    if proof.counterexample and args.counterexample:
        write_output(args.counterexample, proof.launch_file)
    return 0 if proof else EXIT_FAILURE


if __name__ == "__main__":
    sys.exit(main())
