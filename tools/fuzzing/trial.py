"""One random program, from its seed to a verdict."""

from collections import Counter
from collections.abc import Callable
from random import Random
from typing import NamedTuple
from unittest import mock

from tritonir import syntax
from tritonir.analysis.integers.ranges import Ranges
from tritonir.diagnostics import TritonIRError
from tritonir.ir import Function, Module
from tritonir.launches.conditions import Condition, launch_condition
from tritonir.rewrite import clone_region
from tritonir.transforms.addressing.buffer_ops import BufferOps
from tritonir.transforms.addressing.rebase_pointers import RebasePointers
from tritonir.transforms.framework.base import PassContext
from tritonir.transforms.framework.manager import run_passes
from tritonir.transforms.guards import binding

from .expressions import FIXTURE
from .facts import random_facts
from .judge import Outcome, Subject, TooLong, miscompile
from .launches import Inputs, InputSource, example_launch, fits_marks, meets_facts, satisfies
from .programs import Program, random_program

VERSION = (3, 9)
REBASE = RebasePointers()
PASSES = (
    *(
        BufferOps(guard=guard, trust=trust, atomics=True)
        for guard in ("none", "launch", "kernel")
        for trust in ("none", "range")
    ),
    REBASE,
)
# guard=launch makes no assumption, so that with trust=range it is free to try an example launch.
WITH_EXAMPLE = BufferOps(guard="launch", trust="range", atomics=True)
_FOR_PAGED = (PASSES[2], WITH_EXAMPLE, PASSES[2], PASSES[5], PASSES[0])
_ADVISING = BufferOps(guard="kernel", trust="none", atomics=True)
_EDITS = {
    "rewrites with a scalar load": "scalar load",
    "rewrites with a load for each page": "one load for each",
    "rewrites with a second version of a loop": "a version of its loop",
    "rewrites that rest on a storage": "bytes_before",
}
_MOST_VALUES = 1200
_BOLDNESS = (0.7, 0.4, 0.9, 0.2, 0.5, 0.1)
_LEGAL_LAUNCHES = 3


class Failure(NamedTuple):
    """`rewrite` is None for a wrong range or fact, and `inputs` for a pass that failed."""

    program: Program
    message: str
    rewrite: BufferOps | RebasePointers | None = None
    inputs: Inputs | None = None


class _Rewritten(NamedTuple):
    rewrite: BufferOps | RebasePointers
    subject: Subject
    condition: Condition | None


def passes_for(seed: int) -> list[BufferOps | RebasePointers]:
    """A pass costs more than all of a program's runs, so each program gets one, in rotation."""
    choices = _FOR_PAGED if seed < 0 else PASSES
    return [choices[seed % len(choices)]]


def try_seed(seed: int, tally: Counter, *, every_pass: bool = False) -> Failure | None:
    tally["programs"] += 1
    rewrites = list(PASSES) if every_pass else passes_for(seed)
    try:
        source = source_of(seed)
    except TritonIRError as error:
        return Failure(random_program(seed), str(error), _ADVISING)
    tally["programs with calls"] += "tt.call" in source.program.text
    tally["programs with facts"] += bool(source.program.facts)
    return try_program(source.program, rewrites, tally, source)


def source_of(seed: int) -> InputSource:
    """A seed's program and its launches. One program in four gets facts."""
    program, random = random_program(seed), Random(~seed)
    plain = InputSource(program, random)
    if seed % 4 != 3:
        return plain
    guard = None
    if random.random() < 0.7:
        guard = _tested_on_entry(parsed(program.text), program, _ADVISING)
    witness, *_ = (guard and plain.at_edge_of(guard)) or [plain.any(random.choice(_BOLDNESS))]
    facts = random_facts(program, witness, guard, random)
    return InputSource(program._replace(facts=facts), random, witness)


def fingerprint_of(seed: int) -> Callable[[], object]:
    """A function that gives all that the analysis and the pass make of this seed's program."""
    program = source_of(seed).program
    original = parsed(program.text)

    def fingerprint() -> object:
        try:
            analyses = [Ranges(function) for function in original.functions]
            module = _copy(original)
            (rewrite,) = passes_for(seed)
            run_passes(module, [rewrite], _context(program, rewrite), verify_each=False)
        except Exception:  # A weakened analysis may crash.
            return None
        shape = [(op.name, op.attributes, [v.name for v in op.operands]) for op in module.walk()]
        return shape, [
            ranges[result]
            for ranges in analyses
            for op in ranges.function.walk()
            for result in op.results
        ]

    return fingerprint


def rewrite_of(seed: int) -> tuple[Module, Module, tuple[str, ...]]:
    """A seed's program, what its pass makes of it, and the facts that the pass was given."""
    program, (rewrite,) = source_of(seed).program, passes_for(seed)
    module = parsed(program.text)
    run_passes(module, [rewrite], _context(program, rewrite))
    return parsed(program.text), parsed(str(module)), program.facts


def parsed(text: str) -> Module:
    return syntax.parse(text, filename="random.mlir", version=VERSION)


def _copy(module: Module) -> Module:
    """Several times as fast as parsing the text again."""
    body = clone_region(module.body.region, {}).entry
    return Module(body, module.version, module.filename, module.source)


def try_program(
    program: Program, rewrites: list, tally: Counter, source: InputSource | Inputs
) -> Failure | None:
    """`source` is where to draw launches from, or the one launch to try."""
    original = parsed(program.text)
    try:
        subject, legal = Subject(_copy(original), check_ranges=True), 0
        stated = _stated(original, program.facts)
    except Exception as error:
        return Failure(program, f"it crashed: {error!r}")
    versions = []
    for rewrite in [] if isinstance(stated, str) else rewrites:
        try:
            versions.append(_rewritten(original, program, rewrite, tally))
        except TritonIRError as error:
            return Failure(program, str(error), rewrite)
    chosen, drawn = (
        ([source], []) if isinstance(source, Inputs) else _draw(original, versions, source)
    )
    for number, inputs in enumerate(chosen + drawn):
        if number >= len(chosen) and legal >= _LEGAL_LAUNCHES:
            break
        before = legal_outcome(program, subject, inputs)
        if before is None:
            continue
        legal += 1
        tally["legal launches"] += 1
        if before.wrong_ranges:
            return Failure(program, before.wrong_ranges[0], None, inputs)
        if isinstance(stated, str):
            return Failure(program, f"true facts were refused: {stated}", None, inputs)
        if stated and (
            message := miscompile(before, stated, inputs.launch(program), inputs.programs)
        ):
            return Failure(program, message, None, inputs)
        for version in versions:
            if message := _verdict(program, version, inputs, before, tally):
                return Failure(program, message, version.rewrite, inputs)
    tally["programs with a legal launch"] += legal > 0
    return None


def _stated(original: Module, facts: tuple[str, ...]) -> Subject | str | None:
    """The program with nothing but its facts written in, or why they were refused."""
    if not facts:
        return None
    module = _copy(original)
    try:
        run_passes(module, [], PassContext(facts))
    except TritonIRError as error:
        return error.diagnostic.message
    return Subject(module, check_ranges=True)


def _context(program: Program, rewrite: BufferOps | RebasePointers) -> PassContext:
    launch = example_launch(program) if rewrite == WITH_EXAMPLE else None
    return PassContext(program.facts, launch=launch)


def _rewritten(
    original: Module, program: Program, rewrite: BufferOps | RebasePointers, tally: Counter
) -> _Rewritten:
    module = _copy(original)
    remarks = run_passes(module, [rewrite], _context(program, rewrite)).remarks
    said = " ".join(r.diagnostic.message for r in remarks if r.status == "converted")
    tally.update(name for name, words in _EDITS.items() if words in said)
    subject = Subject(module)
    subject.has_pages = _EDITS["rewrites with a load for each page"] in said
    for remark in remarks:
        if remark.status != "note" and FIXTURE not in (remark.diagnostic.source_line or ""):
            tally[label(rewrite), remark.status] += 1
    return _Rewritten(rewrite, subject, launch_condition(module.functions[0]))


def label(rewrite: BufferOps | RebasePointers) -> str:
    if isinstance(rewrite, RebasePointers):
        return "rebase-pointers"
    return f"buffer-ops{{guard={rewrite.guard} trust={rewrite.trust} atomics=true}}"


def _draw(
    original: Module, versions: list[_Rewritten], source: InputSource
) -> tuple[list[Inputs], list[Inputs]]:
    """Launches at the edges of guards and facts, which are all tried, and others to fill up."""
    program = source.program
    edges = [source.witness, *source.at_edge_of(None)[:1]] if source.witness else []
    conditions = {str(found): found for v in versions if (found := _guard_of(original, program, v))}
    for condition in conditions.values():
        edges += source.at_edge_of(condition) + source.at_edge_of(condition)[:1]
    return edges, [source.any(boldness) for boldness in _BOLDNESS]


def _guard_of(original: Module, program: Program, version: _Rewritten) -> Condition | None:
    rewrite = version.rewrite
    is_in_kernel = isinstance(rewrite, BufferOps) and rewrite.guard == "kernel"
    if is_in_kernel and _branches(version.subject.module) > _branches(original):
        return _tested_on_entry(original, program, rewrite)
    return version.condition


def _tested_on_entry(original: Module, program: Program, rewrite: BufferOps) -> Condition | None:
    """The condition of guard=kernel, which is recorded here in place of the branch."""

    def record(function: Function, clauses: list, _fallback: object) -> None:
        Condition(clauses, function).record()

    with mock.patch.object(binding, "_branch_on_entry", record):
        return _rewritten(original, program, rewrite, Counter()).condition


def _branches(module: Module) -> int:
    return len(module.walk("scf.if", "cf.cond_br"))


def legal_outcome(program: Program, original: Subject, inputs: Inputs) -> Outcome | None:
    if not meets_facts(program, inputs):
        return None
    try:
        outcome = original.run(inputs.launch(program), inputs.programs, _MOST_VALUES)
    except TooLong:
        return None
    except TritonIRError as error:
        if "does not end" in error.diagnostic.message:
            return None
        raise
    return outcome if outcome.is_legal and fits_marks(program, outcome) else None


def _verdict(
    program: Program, version: _Rewritten, inputs: Inputs, before: Outcome, tally: Counter
) -> str | None:
    trusts = (
        getattr(version.rewrite, "trust", "none") == "range" and version.rewrite != WITH_EXAMPLE
    )
    if trusts and "trust-range" in before.reports:
        tally["launches that break trust=range"] += 1
        return None
    is_checked = getattr(version.rewrite, "guard", "none") == "launch"
    if is_checked and not satisfies(version.condition, program, inputs, before):
        tally["launches refused by guard=launch"] += 1
        return None
    tally["comparisons" if before.memory.trace else "vacuous comparisons, with no access"] += 1
    return miscompile(before, version.subject, inputs.launch(program), inputs.programs)
