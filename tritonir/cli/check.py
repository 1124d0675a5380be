"""tritonir-check: find the bugs in kernels, and what slows them, with no GPU."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tritonir import syntax
from tritonir.cli.common import EXIT_FAILURE, UsageError, command_parser, run_command, write_output
from tritonir.cli.progress import delayed_progress
from tritonir.diagnostics import Diagnostic, TritonIRError, printable
from tritonir.diagnostics.rules import RULES
from tritonir.diagnostics.sarif import sarif_log, sarif_result

if TYPE_CHECKING:
    from tritonir.checks.report import CheckReport

_NAME = "tritonir-check"
_EXAMPLES = (
    "tritonir-check ~/.triton/cache",
    "tritonir-check kernel.ttgir --launch launch.json",
    "python -m tritonir --record recording train.py && tritonir-check recording",
    "tritonir-check recording --select correctness --format sarif -o findings.sarif",
)


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(_NAME, lambda: _main(argv))


def _parser() -> argparse.ArgumentParser:
    description = "Find overflows, accesses out of bounds, races and slow code in Triton kernels."
    parser = command_parser(_NAME, description, _EXAMPLES)
    add = parser.add_argument
    kinds = "an IR file, a Triton or Inductor cache, a tritonparse log or a recording; - is stdin"
    add("paths", nargs="*", metavar="PATH", help=kinds)
    add(
        "--launch", metavar="LAUNCH.json", help="the grid and arguments, for kernels that have none"
    )
    add("--launch-template", action="store_true", help="print a launch file to fill in for PATH")
    add("--format", choices=("text", "jsonl", "sarif", "html"), default="text")
    add("-o", "--output", metavar="OUT", help="where to write the report (default: stdout)")
    groups = "rules, `correctness` or `performance`, with commas"
    add("--select", action="append", default=[], metavar="RULES", help=f"only these {groups}")
    add("--ignore", action="append", default=[], metavar="RULES", help="not these")
    add("--baseline", metavar="FILE", help="leave out what an earlier --format jsonl has")
    add("--show-undecided", action="store_true", help="say what could not be decided, and why")
    add("--explain", metavar="RULE", help="say what a rule means; `all` lists them")
    add("-j", "--jobs", type=int, default=os.cpu_count(), metavar="N", help="processes to use")
    return parser


def _main(argv: Sequence[str] | None) -> int:
    args = _parser().parse_intermixed_args(argv)
    from tritonir.checks.session import check, rules_named

    name = (args.explain or "").strip("[]")
    try:
        rules_named([*args.select, *args.ignore])
        explained = rules_named(name) if name != "all" else _explanations()
    except TritonIRError as error:
        raise UsageError(error.diagnostic.message) from None
    if args.explain:
        texts = (f"{rule}: {text}\n" for rule, text in _explanations().items() if rule in explained)
        write_output(args.output, "\n".join(texts))
        return 0
    if not args.paths or args.jobs < 1:
        raise UsageError("--jobs must be at least 1" if args.paths else "name a PATH to check")
    if args.launch_template:
        return _write_template(args)
    options = {key: getattr(args, key) for key in ("launch", "select", "ignore", "baseline")}
    with delayed_progress("kernels") as progress:
        report = check(*args.paths, **options, processes=args.jobs, progress=progress)
    for skipped, reason in report.skipped:
        _say(Diagnostic(printable(f"skipped: {reason}"), skipped, severity="warning"))
    for doubt in report.doubts if args.show_undecided else ():
        _say(
            printable(
                f"{doubt.position or doubt.function}: undecided: {doubt.reason} [{doubt.rule}]"
            )
        )
    if not report.checked:
        raise TritonIRError("no kernel could be checked")
    write_output(args.output, _formatted(report, args.format))
    if args.format != "text" or args.output not in (None, "-"):
        _say(report.summary())
    return EXIT_FAILURE if report.errors else 0


def _explanations() -> dict[str, str]:
    return {rule.name: rule.explanation for rule in RULES.values() if rule.owner == _NAME}


def _write_template(args: argparse.Namespace) -> int:
    from tritonir.launches.by_name import template

    if len(args.paths) > 1:
        raise UsageError("--launch-template takes one IR file")
    write_output(args.output, template(syntax.load(args.paths[0]).kernel))
    return 0


def _formatted(report: CheckReport, form: str) -> str:
    if form == "jsonl":
        return "".join(json.dumps(entry.as_record()) + "\n" for entry in report.entries)
    if form == "sarif":
        results = (
            sarif_result(each.finding, each.path, each.fingerprint) for each in report.entries
        )
        notices = [report.summary(), *(f"{name}: skipped: {why}" for name, why in report.skipped)]
        return json.dumps(sarif_log(_NAME, _explanations(), results, notices), indent=1) + "\n"
    if form == "html":
        from tritonir.view.findings_page import findings_page

        return findings_page(report)
    return f"{report}\n"


def _say(message: object) -> None:
    print(message, file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
