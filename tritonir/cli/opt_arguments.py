"""The command line of `tritonir-opt`, on which every pass is a flag."""

from __future__ import annotations

import argparse
import contextlib
import sys
from collections.abc import Iterator, Sequence

from tritonir.cli.common import HELP_WIDTH, UsageError, command_parser
from tritonir.dialects.table import VERSIONS, version_text
from tritonir.transforms.framework.base import Pass
from tritonir.transforms.framework.options import PipelineError, options_of
from tritonir.transforms.framework.registry import BUILT_IN, PassRegistry

NAME = "tritonir-opt"
_DESCRIPTION = "Read TTGIR or TTIR, run passes in the order given, and print the result."
_EXAMPLES = (
    f"{NAME} kernel.ttgir --buffer-ops --remarks -o out.ttgir",
    f"{NAME} kernel.ttgir --buffer-ops='guard=launch atomics=true' --assume 'stride_am >= 0'",
    f"{NAME} old.ttgir --triton-version 3.9",
    f"{NAME} kernel.ttgir --describe",
    f"{NAME} kernel.ttgir --load-pass-plugin my_pass.py --my-pass --mlir-timing",
)
_VERSIONS = f"{version_text(VERSIONS[0])} to {version_text(VERSIONS[-1])}"
_WITH_VALUE = {
    "--output": ("FILE", "write here instead of stdout; a failed run leaves the file untouched"),
    "--triton-version": ("3.x", f"migrate the module to this Triton, {_VERSIONS}, before any pass"),
    "--assume": ("FACT", "add a fact about an argument, such as 'stride >= 0'; repeatable"),
    "--for-launch": ("LAUNCH.json", "specialise for launches like this one; repeatable"),
    "--guard": ("WHO", "who checks a pass's launch condition: launch (default), kernel or none"),
    "--explain": ("RULE", "say what a name in square brackets means; 'all' lists them all"),
    "--remarks-output": ("FILE", "write the remarks as JSON Lines"),
    "--load-pass-plugin": ("FILE.py", "load the passes of a Python file; repeatable"),
    "--pass-pipeline": ("TEXT", "run passes, as in 'builtin.module(buffer-ops{trust=none},cse)'"),
}
_SWITCHES = {
    "--remarks": "print a line per access: its source position, what was done, why, and the fix",
    "--prove": "prove each pass as it runs, and use no rewrite that is not proved",
    "--print-graph": "print the def-use graph for Graphviz, instead of IR",
    "--split-input-file": "treat each part between '// -----' lines as a file of its own",
    "--verify-diagnostics": "check messages against the input's expected-error and like comments",
    "--strip-comments": "leave out the input's comment lines, so that no CHECK line matches itself",
    "--mlir-print-ir-before-all": "print the IR to stderr before each pass",
    "--mlir-print-ir-after-all": "print the IR to stderr after each pass",
    "--mlir-print-op-generic": "print ops in MLIR's generic form",
    "--mlir-timing": "print the time of each step to stderr",
}
# Their value can only follow an `=`, so that a file name after the flag stays a file name.
_IMPLIED_VALUES = {"--describe": "text", "--verify-each": "true"}
_REPEATABLE = ("--assume", "--for-launch")
_OWN_FLAGS = {*_WITH_VALUE, *_SWITCHES, *_IMPLIED_VALUES, "--help", "--version"}


def parse_arguments(argv: Sequence[str]) -> tuple[argparse.Namespace, list[Pass]]:
    words = list(_normalised(argv))
    registry = PassRegistry()
    for flag, value in words:
        if flag == "--load-pass-plugin" and value is not None:
            with contextlib.redirect_stdout(sys.stderr):
                registry.load_plugin(value)
    parser = _parser()
    if any(flag in ("-h", "--help") for flag, _ in words):
        parser.epilog = "\n".join([*_passes_help(registry), "", parser.epilog or ""])
    try:
        passes, rest = _take_passes(words, registry)
    except PipelineError as error:
        raise UsageError(error.diagnostic.message) from error
    finally:
        for warning in registry.warnings:
            print(warning, file=sys.stderr)
    return parser.parse_args(rest), passes


def _normalised(argv: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """Each flag with its value, if any. As in mlir-opt, one dash will do for two."""
    words = iter(argv)
    for word in words:
        if word == "--":
            yield from (("", file) for file in words)
        elif word == "-" or not word.startswith("-"):
            yield "", word
        else:
            name, equals, value = word.partition("=")
            flag = {"-o": "--output", "-h": "-h"}.get(name, "--" + name.lstrip("-"))
            if equals:
                yield flag, value
            else:
                yield flag, next(words, None) if flag in _WITH_VALUE else _IMPLIED_VALUES.get(flag)


def _take_passes(
    words: list[tuple[str, str | None]], registry: PassRegistry
) -> tuple[list[Pass], list[str]]:
    """The passes in order, and the words that are left for argparse."""
    if any(flag in ("-h", "--help") for flag, _ in words):
        return [], ["--help"]
    passes, flags, files = [], [], []
    for flag, value in words:
        if not flag:
            files.append(value or "")
        elif flag == "--pass-pipeline" and value is not None:
            passes += registry.parse_pipeline(value)
        elif flag in _OWN_FLAGS:
            if registry.is_loaded(flag[2:]):
                raise UsageError(f"{flag} is also a plugin's name; run that with --pass-pipeline")
            flags.append(flag if value is None else f"{flag}={value}")
        elif registry.find(flag[2:]):
            passes.append(registry.create(flag[2:], value or ""))
        else:
            raise _unknown_flag(flag, registry)
    if len(files) > 1:
        options = next((word for word in files if "=" in word), None)
        hint = f"; a pass's options follow an '=', as in --PASS='{options}'" if options else ""
        raise UsageError(f"expected one file, but got {', '.join(files)}{hint}")
    return passes, [*flags, "--", *files] if files else flags


def _unknown_flag(flag: str, registry: PassRegistry) -> UsageError:
    from difflib import get_close_matches

    known = [*sorted(_OWN_FLAGS), *(f"--{name}" for name in registry.names())]
    similar = get_close_matches(flag, known, n=1)
    hint = f"did you mean {similar[0]}?" if similar else "a plugin needs --load-pass-plugin"
    return UsageError(f"there is no option or pass {flag}; {hint}")


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(NAME, _DESCRIPTION, _EXAMPLES)
    parser.usage = f"{NAME} [FILE] [-o OUT] [options] [--PASS[=OPTIONS] ...]"
    add = parser.add_argument
    add("file", nargs="?", default="-", metavar="FILE", help="the IR; - or none means stdin")
    for flag, (metavar, text) in _WITH_VALUE.items():
        names = ("-o", flag) if flag == "--output" else (flag,)
        add(*names, metavar=metavar, help=text, action="append" if flag in _REPEATABLE else "store")
    described = "say what the kernel is and needs, instead of IR; --describe=json for programs"
    add("--describe", choices=("text", "json"), metavar="", help=described)
    for flag, text in _SWITCHES.items():
        add(flag, action="store_true", help=text)
    verified = "verify the IR after each pass; on unless --verify-each=false"
    add("--verify-each", choices=("true", "false", "1", "0"), metavar="", help=verified)
    return parser


def _passes_help(registry: PassRegistry) -> Iterator[str]:
    import textwrap

    def entry(term: str, text: str) -> str:
        indent = " " * 32
        lines = textwrap.wrap(text, HELP_WIDTH, initial_indent=indent, subsequent_indent=indent)
        body = "\n".join(lines)
        return term + body[len(term) :] if len(term) < len(indent) - 1 else f"{term}\n{body}"

    yield "passes (options follow an '=', as in --PASS='first=1 second=2'):"
    for name in registry.names():
        pass_class = registry.find(name)
        assert pass_class is not None
        summary = " ".join((pass_class.__doc__ or "").strip().split("\n\n")[0].split())
        summary = "" if summary.startswith(f"{pass_class.__name__}(") else summary
        origin = "" if name in BUILT_IN else " (plugin)"
        yield entry(f"  --{name}", summary + origin)
        for option in options_of(pass_class):
            yield entry(f"      {option.usage}", option.help)
