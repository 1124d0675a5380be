"""Folds in the integer arguments that do not change from launch to launch."""

from __future__ import annotations

from tritonir.analysis.integers.ranges import integer_bits
from tritonir.launches import polynomials
from tritonir.rewrite import Builder
from tritonir.transforms.accelerate.subject import Subject

REASONS = {"constant": "An argument that does not change was replaced by its value."}


def fold_constants(subject: Subject) -> None:
    function = subject.function
    build = Builder.at_start(function.body.entry)
    for index in sorted(subject.plan.constants):
        argument, number = function.arguments[index], subject.sample.arguments[index]
        if argument.type.shape or not 1 < integer_bits(argument) <= 64 or not argument.is_used:
            continue
        excess = polynomials.argument(index) - number
        if subject.ask((excess, -excess)):
            argument.replace_uses_with(build.constant(number, argument.type))
            message = f"{function.argument_name(index)} == {number}"
            subject.tell(function.op, "note", "constant", message)
