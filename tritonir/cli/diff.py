"""tritonir-diff: what changed between two kernels, or two caches of them."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Sequence

from tritonir.cli.common import EXIT_FAILURE, UsageError, command_parser, run_command, write_output
from tritonir.cli.progress import delayed_progress

_NAME = "tritonir-diff"
_EXAMPLES = (
    "tritonir-diff before.ttgir after.ttgir",
    "tritonir-diff cache-3.6 cache-3.9 --format html -o upgrade.html",
    "tritonir-diff cache-3.6 cache-3.9 --tritons old/lib/python3.12/site-packages installed",
)
_LINES = 8


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(_NAME, lambda: _main(argv))


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, not {text!r}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    description = "Show what changed between two builds of Triton kernels, by line of Python."
    parser = command_parser(_NAME, description, _EXAMPLES)
    add = parser.add_argument
    add("before", metavar="A", help="an IR file, a cache, a recording or a log; - is stdin")
    add("after", metavar="B", help="another")
    add("--format", choices=("text", "json", "html"), default="text")
    add("-o", "--output", metavar="OUT", help="where to write the report (default: stdout)")
    add("--lines", type=_count, default=_LINES, metavar="N", help="lines for each kernel; 0 is all")
    folders = "find the cause, with the folders that hold each side's Triton, or `installed`"
    add("--tritons", nargs=2, metavar=("OF_A", "OF_B"), help=folders)
    most = "let Triton compile or disassemble the N pairs that differ most (default: 10)"
    add("--compile", type=_count, default=10, metavar="N", help=most)
    add("--target", metavar="CHIP", help="what to compile TTIR for, such as gfx942 or cuda:90")
    add("-j", "--jobs", type=_count, default=os.cpu_count(), metavar="N", help="processes to use")
    return parser


def _main(argv: Sequence[str] | None) -> int:
    args = _parser().parse_args(argv)
    if args.before == args.after == "-":
        raise UsageError("only one of A and B can be stdin")
    if args.tritons and not args.compile:
        raise UsageError("--tritons compiles, so it takes no --compile 0")
    from tritonir import syntax
    from tritonir.differences.session import diff
    from tritonir.differences.wording import as_text

    before, after = (
        syntax.load(each) if each == "-" else each for each in (args.before, args.after)
    )
    options = {"tritons": args.tritons, "target": args.target, "compile": args.compile}
    with delayed_progress("pairs") as progress:
        result = diff(before, after, processes=args.jobs, progress=progress, **options)
    if args.format == "json":
        report = json.dumps(result.as_record()) + "\n"
    elif args.format == "html":
        from tritonir.view.diff_page import diff_page

        report = diff_page(result, args.lines or None)
    else:
        report = as_text(result, args.lines or None)
    write_output(args.output, report)
    return 0 if result.is_same else EXIT_FAILURE


if __name__ == "__main__":
    sys.exit(main())
