"""`tritonir-opt`: reads IR, runs passes, and prints the result."""

from __future__ import annotations

import argparse
import contextlib
import re
import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from tritonir import syntax
from tritonir.cli.common import EXIT_FAILURE, UsageError, run_command, write_output
from tritonir.cli.opt_arguments import NAME, parse_arguments
from tritonir.diagnostics import Diagnostic, TritonIRError, TritonIRWarning, printable
from tritonir.dialects.table import version_text
from tritonir.ir import Module, Version
from tritonir.ir.collection import collecting_seldom
from tritonir.syntax.reader.loading import STDIN_NAME
from tritonir.syntax.text.cleanup import clean
from tritonir.transforms.framework.base import Pass, PassContext, Weight
from tritonir.transforms.framework.manager import run_passes

_SEPARATOR = r"(?m)^([ \t]*//[^\S\n]-----(?!-).*(?:\n|\Z))"


@collecting_seldom()
def main(argv: Sequence[str] | None = None) -> int:
    return run_command(NAME, lambda: _run(sys.argv[1:] if argv is None else argv))


def _run(argv: Sequence[str]) -> int:
    options, passes = parse_arguments(argv)
    if options.explain:
        from tritonir.cli.explain import explanation

        write_output(options.output, explanation(options.explain))
        return 0
    if options.describe and options.print_graph:
        raise UsageError("--describe and --print-graph each replace the IR; choose one")
    if options.remarks_output and options.remarks_output in (options.file, options.output or "-"):
        raise UsageError("--remarks-output needs a file of its own")
    if options.file == "-" and sys.stdin.isatty():
        print(f"{NAME}: reading IR from the terminal; end it with Ctrl-D", file=sys.stderr)
    session = _Session(options, passes)
    with contextlib.redirect_stdout(sys.stderr):  # What a plugin prints must not end up in the IR.
        output = session.process_file(syntax.read_text(options.file))
    if options.mlir_timing:
        _print_timing(session.seconds)
    if session.has_failed:
        if options.output in (None, "-"):
            write_output(None, output)
        return EXIT_FAILURE
    if options.remarks_output:
        import json

        write_output(options.remarks_output, "".join(json.dumps(r) + "\n" for r in session.records))
    write_output(options.output, output)
    return 0


def _weigh(module: Module, *, with_stock_pass: bool) -> Weight | None:
    from tritonir.runtime.weighing import TritonScales

    return TritonScales()(module, with_stock_pass=with_stock_pass)


class _Session:
    """One run of the command, over a file that may hold several chunks."""

    def __init__(self, options: argparse.Namespace, passes: list[Pass]) -> None:
        self.options = options
        if options.prove:
            from tritonir.runtime.proving.passes import all_proved

            passes = all_proved(passes)
        self.passes = passes
        self.version = _target_version(options.triton_version)
        if self.version:
            from tritonir.transforms.migrate import Migrate

            self.passes = [Migrate(self.version), *passes]
        self.launch, self.earlier_launches = None, []
        if options.for_launch:
            from tritonir.launches.launch import Launch

            *self.earlier_launches, self.launch = map(Launch.load, options.for_launch)
        self.filename = STDIN_NAME if options.file == "-" else options.file
        self.seconds: dict[str, float] = defaultdict(float)
        self.records: list[dict[str, Any]] = []
        self.has_failed = False
        self._lap_start = time.perf_counter()

    def process_file(self, text: str) -> str:
        text, line = clean(text, self.filename)
        pieces = re.split(_SEPARATOR, text) if self.options.split_input_file else [text]
        prints_ir = not (self.options.describe or self.options.print_graph)
        output = []
        for index, piece in enumerate(pieces):
            if index % 2 or (len(pieces) > 1 and _holds_no_ir(piece)):
                output.append(piece if prints_ir else "")
            else:
                output.append(self._process_chunk(piece, line))
            line += piece.count("\n")
        result = "".join(output)
        return _without_comments_of(text, result) if self.options.strip_comments else result

    def _process_chunk(self, text: str, first_line: int) -> str:
        context = PassContext(
            self.options.assume or (),
            guard=self.options.guard or "launch",
            launch=self.launch,
            scales=_weigh,
        )
        context.earlier_launches = self.earlier_launches
        output, errors = "", []
        try:
            with warnings.catch_warnings(record=self.options.verify_diagnostics) as caught:
                output = self._transform(text, first_line, context)
        except TritonIRError as error:
            if not (self.options.verify_diagnostics or self.options.split_input_file):
                raise
            errors.append(error.diagnostic)
        finally:
            self._report(context)
        if self.options.verify_diagnostics:
            given = (warning.message for warning in caught or ())
            errors += [w.finding.as_diagnostic() for w in given if isinstance(w, TritonIRWarning)]
            errors = self._unmet_expectations(text, first_line, context, errors)
        for diagnostic in errors:
            print(diagnostic, file=sys.stderr)
        self.has_failed |= bool(errors)
        return output

    def _transform(self, text: str, first_line: int, context: PassContext) -> str:
        module = syntax.parse(text, filename=self.filename, first_line=first_line)
        self._lap("parse")
        if module.body.first is None and not self.options.split_input_file:
            message = "the input is empty: it holds no ops"
            print(Diagnostic(message, self.filename, severity="warning"), file=sys.stderr)
        if self.options.remarks and not self.options.verify_diagnostics:
            print(self._version_remark(module), file=sys.stderr)
        run_passes(
            module,
            self.passes,
            context,
            verify_each=self.options.verify_each in (None, "true", "1"),
            before_each=lambda pass_: self._before_pass(module, pass_),
            after_each=lambda pass_, seconds: self._after_pass(module, pass_, seconds),
        )
        if self.options.remarks_output:
            version = version_text(module.version)
            self.records += [remark.as_record(version) for remark in context.remarks]
        output = self._render(module)
        self._lap("print")
        return output

    def _before_pass(self, module: Module, pass_: Pass) -> None:
        if self.options.mlir_print_ir_before_all:
            self._dump(module, f"Before {pass_.name}")

    def _after_pass(self, module: Module, pass_: Pass, seconds: float) -> None:
        self.seconds[pass_.name] += seconds
        self._lap_start += seconds
        self._lap("verify")
        if self.options.prove and not self.options.verify_diagnostics:
            from tritonir.runtime.proving.passes import Proved

            if isinstance(pass_, Proved) and pass_.proof is not None:
                print(pass_.summary, file=sys.stderr)
                self.has_failed |= pass_.proof.verdict == "refuted"
        if self.options.mlir_print_ir_after_all:
            self._dump(module, f"After {pass_.name}")

    def _dump(self, module: Module, title: str) -> None:
        print(f"// -----// IR Dump {title} //----- //\n{self._format(module)}", file=sys.stderr)
        self._lap("print")

    def _lap(self, step: str) -> None:
        now = time.perf_counter()
        self.seconds[step] += now - self._lap_start
        self._lap_start = now

    def _render(self, module: Module) -> str:
        if self.options.print_graph:
            from tritonir.analysis.flow.graph import to_graphviz

            return to_graphviz(module)
        if self.options.describe:
            from tritonir.analysis.describe.description import describe

            kernels = [function for function in module.functions if function.is_public]
            found = [describe(kernel) for kernel in kernels or [module.kernel]]
            as_json = self.options.describe == "json"
            return "".join(f"{item.to_json() if as_json else item}\n" for item in found)
        return self._format(module)

    def _format(self, module: Module) -> str:
        if self.options.mlir_print_op_generic:
            from tritonir.syntax.bridge import to_generic

            return to_generic(module)
        return str(module)

    def _version_remark(self, module: Module) -> Diagnostic:
        from tritonir.transforms.migrate.step import possible_versions

        possible = sorted(possible_versions(module))
        span = " to ".join(dict.fromkeys(map(version_text, (possible[0], possible[-1]))))
        if self.version:
            choice = f"{version_text(self.version)}, as asked"
        elif len(possible) > 1:
            choice = f"{version_text(module.version)}; --triton-version chooses another"
        else:
            choice = span
        message = f"the input is spelled for Triton {span}; writing for Triton {choice}"
        return Diagnostic(message, self.filename, severity="remark")

    def _report(self, context: PassContext) -> None:
        if self.options.remarks and not self.options.verify_diagnostics:
            for remark in context.remarks:
                print(remark, file=sys.stderr)
        for line in context.summaries:
            print(printable(line), file=sys.stderr)

    def _unmet_expectations(
        self, text: str, first_line: int, context: PassContext, errors: list[Diagnostic]
    ) -> list[Diagnostic]:
        from tritonir.cli.expectations import mismatches, read_expectations

        expected = read_expectations(text, self.filename, first_line)
        checks_remarks = self.options.remarks or any(e.severity == "remark" for e in expected)
        produced = [remark.finding.as_diagnostic() for remark in context.remarks if checks_remarks]
        return mismatches(expected, [*produced, *errors])


def _target_version(text: str | None) -> Version | None:
    if text is None:
        return None
    from tritonir.transforms.migrate import parse_version

    try:
        return parse_version(text)
    except TritonIRError as error:
        raise UsageError(f"--triton-version: {error.diagnostic.message}") from error


def _holds_no_ir(chunk: str) -> bool:
    lines = filter(None, map(str.strip, chunk.split("\n")))
    return all(line.startswith("//") and "expected-" not in line for line in lines)


def _without_comments_of(text: str, output: str) -> str:
    """The comments that passes add stay, as do the lines between chunks."""
    lines = (line.strip() for line in text.split("\n"))
    comments = {line for line in lines if line.startswith("//") and not re.match(_SEPARATOR, line)}
    return "\n".join(line for line in output.split("\n") if line.strip() not in comments)


def _print_timing(seconds: dict[str, float]) -> None:
    total = sum(seconds.values())
    lines = ["   wall time  step"]
    for step, time_ in [*seconds.items(), ("total", total)]:
        lines.append(f"{time_ * 1000:9.2f} ms  {step} ({time_ / (total or 1):.0%})")
    print("\n".join(lines), file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
