"""Makes a failing program smaller while it still fails."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from random import Random

from tritonir.diagnostics import TritonIRError
from tritonir.ir import Module, Operation
from tritonir.transforms.framework.manager import run_passes

from .launches import InputSource
from .trial import Failure, parsed, try_program


def shrunk(failure: Failure) -> Failure:
    while smaller := next(_attempts(failure), None):
        failure = smaller
    return failure


def _attempts(failure: Failure) -> Iterator[Failure]:
    text, facts = failure.program.text, failure.program.facts
    rewrites = [failure.rewrite] if failure.rewrite else []
    candidates = chain(
        (failure.program._replace(facts=facts[:i] + facts[i + 1 :]) for i in range(len(facts))),
        (failure.program._replace(text=smaller) for smaller in _smaller_texts(text)),
    )
    for program in candidates:
        try:
            found = try_program(
                program, rewrites, Counter(), failure.inputs or InputSource(program, Random(0))
            )
        except TritonIRError:
            continue
        # A miscompile must not turn into a crash on the way.
        if found and found.inputs == failure.inputs:
            yield found


def _smaller_texts(text: str) -> Iterator[str]:
    """Each op erased, or replaced by one of its operands, with whatever then is dead."""
    for index in reversed(range(len(_ops_in_bodies(parsed(text))))):
        for operand in (None, 0, 1, 2):
            module = parsed(text)
            if _removed(_ops_in_bodies(module)[index], operand):
                run_passes(module, "dce", verify_each=False)
                yield str(module)


def _ops_in_bodies(module: Module) -> list[Operation]:
    return [op for function in module.functions for op in function.walk()[1:]]


def _removed(op: Operation, operand: int | None) -> bool:
    if op is op.block.terminator:
        return False
    if operand is not None:
        # A loop's operands are its bounds and then its initial values.
        stand_ins = op.operands[operand + 3 * (op.name == "scf.for") :][: len(op.results)]
        if not op.results or [v.type for v in stand_ins] != [v.type for v in op.results]:
            return False
        for result, stand_in in zip(op.results, stand_ins, strict=True):
            result.replace_uses_with(stand_in)
    if any(result.is_used for result in op.results):
        return False
    op.erase()
    return True
