"""`--assume`: facts from the command line, written into the IR as `tl.assume` would be."""

from __future__ import annotations

from collections.abc import Sequence

from tritonir.analysis.flow.loops import kernel_test
from tritonir.analysis.integers.ranges import MOST_PROGRAMS, Ranges, integer_bits
from tritonir.analysis.launch.launch_bounds import LaunchBounds
from tritonir.diagnostics import Diagnostic, TritonIRError
from tritonir.ir import Function, Module, Operation, Value, i1, i32, i64
from tritonir.launches import polynomials
from tritonir.launches.argument_names import UnknownNameError
from tritonir.launches.condition_syntax import parse_clauses
from tritonir.launches.polynomials import GRID_AXES, Polynomial, reduced
from tritonir.launches.storage import STORAGE_FIGURES
from tritonir.rewrite import Builder
from tritonir.rewrite.dead_code import erase_unneeded
from tritonir.transforms.guards.kernel_checks import KernelChecks


def assumed_clauses(module: Module, texts: Sequence[str]) -> dict[Operation, list[Polynomial]]:
    """By `tt.func`. A fact goes to each kernel that has the arguments it names."""
    found: dict[Operation, list[Polynomial]] = {}
    kernels = list(filter(kernel_test(module), module.functions))
    for text in texts:
        problem = ValueError("there is no public function that only launches enter")
        is_used = False
        for function in kernels:
            try:
                clauses = parse_clauses(text, function)
                check_widths(clauses, function)
            except UnknownNameError as error:
                problem = error
                continue
            except ValueError as error:
                problem, is_used = error, False
                break
            found.setdefault(function.op, []).extend(clauses)
            is_used = True
        if not is_used:
            raise TritonIRError(Diagnostic(f"--assume {text!r}: {problem}", module.filename))
    return found


def required_clauses(function: Function, text: str) -> list[Polynomial] | None:
    """None for a function that is called, whose arguments are not those of the launch."""
    try:
        clauses = parse_clauses(text, function)
        check_widths(clauses, function)
    except ValueError as error:
        raise function.op.error(f"cannot read the condition {text!r}: {error}") from None
    return clauses if kernel_test(function.op.module)(function) else None


def check_widths(clauses: list[Polynomial], function: Function) -> None:
    """A true i1 would be read as -1, and polynomials take arguments to fit 64 bits."""
    for symbol in (symbol for clause in clauses for symbol in clause.inputs()):
        if symbol.kind in STORAGE_FIGURES:
            raise ValueError(f"a kernel cannot see {symbol.kind}: only its launcher can")
        if symbol.kind == "argument":
            argument, name = (
                function.arguments[symbol.number],
                function.argument_name(symbol.number),
            )
            if not i1.bits < integer_bits(argument) <= i64.bits:
                raise ValueError(f"'{name}' is an {argument.type}, and facts are about i8 to i64")


def add_assumptions(module: Module, texts: Sequence[str]) -> None:
    for op, clauses in assumed_clauses(module, texts).items():
        function = Function(op)
        insert_assumes(function, clauses)
        limits = LaunchBounds(Ranges(function, is_kernel=True).everywhere).limits
        if any(clause.interval(limits)[1] < 0 for clause in clauses):
            raise op.error(f"no launch of @{function.name} meets what --assume says")


def insert_assumes(function: Function, clauses: Sequence[Polynomial]) -> None:
    entry = function.body.entry
    first = entry.first
    build = Builder.at_start(entry)
    for clause in map(reduced, clauses):
        build.op("llvm.intr.assume", {"cond": _claim(clause, function, build)})
    added = entry.ops[: entry.ops.index(first)] if first else []
    erase_unneeded([result for inserted in added for result in inserted.results])


def show_multiples(function: Function, clauses: Sequence[Polynomial]) -> None:
    """No analysis reads `n % 8 == 0` from an assume, but all see it in `n >> 3 << 3`."""
    for argument in filter(integer_bits, function.arguments):
        number, users = polynomials.argument(argument.index), argument.users
        amounts = range(integer_bits(argument) - 2, 0, -1)
        amount = next((n for n in amounts if polynomials.is_multiple(number, 1 << n) in clauses), 0)
        if amount and users:
            build = Builder.at_start(function.body.entry)
            by = build.constant(amount, argument.type)
            rounded = build.binary("arith.shli", build.binary("arith.shrsi", argument, by), by)
            for user in users:
                user.replace_operand(argument, rounded)


def _claim(clause: Polynomial, function: Function, build: Builder) -> Value:
    inputs = list(clause.inputs())
    if len(inputs) == 1 and inputs[0].kind == "last_program":
        # As a fact about every program, which is how range analysis needs it.
        most = (clause + Polynomial.of(inputs[0])).constant
        if most is not None and 0 <= most < MOST_PROGRAMS:
            program = build.value("tt.get_program_id", i32, axis=GRID_AXES[inputs[0].number])
            return build.compare("sle", program, build.constant(most, i32))
    tests = KernelChecks(function, build)
    holds = tests.holds(clause)
    if not tests.in_range:
        return holds
    overflowed = build.binary("arith.xori", tests.all_of(tests.in_range), build.constant(1, i1))
    return build.binary("arith.ori", holds, overflowed)
