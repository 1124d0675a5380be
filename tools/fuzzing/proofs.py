"""Try to get a wrong rewrite past the prover.

Each random program is rewritten by a pass, and the rewrite is edited at random. An edit that is
still proved must agree with the original on the fuzzer's launches, in the interpreter.

With `--weaken`, each safety check of the passes is weakened in turn, on the program that a fuzzer
caught it with. No rewrite that the fuzzer saw go wrong may be proved.
"""

import argparse
import json
import sys
from collections import Counter
from functools import partial
from random import Random
from time import thread_time

import tritonir
from tools.fuzzing import accelerate, accelerate_weakenings, trial, weaken_checks, weakenings
from tools.fuzzing.judge import Subject, TooLong
from tools.fuzzing.mutants import mutate
from tools.fuzzing.patching import Patch
from tools.fuzzing.programs import both_signs
from tools.support.pool import Failed, each_result
from tritonir.interpreter.verdicts import judge
from tritonir.runtime.proving import decide
from tritonir.transforms.guards.assume import assumed_clauses
from tritonir.validation.proofs.kernels import Attempt
from tritonir.validation.proofs.logic.facts import Solver

_MUTANTS = 4
_BOLDNESS = (0.1, 0.3, 0.5, 0.7, 0.9) * 2


def is_proved(before, after, facts, seconds):
    """With no search for a counterexample."""
    old, new = before.functions[0], after.functions[0]
    vouched = assumed_clauses(before, facts).get(old.op, [])
    return bool(Attempt(old, new, vouched, Solver(thread_time() + seconds)).result)


def difference(seed, before, after, *more):
    source, condition = trial.source_of(seed), tritonir.launch_condition(after.functions[0])
    program, original, changed = source.program, Subject(before), Subject(after)
    for inputs in [
        *(source.at_edge_of(condition) if condition else ()),
        *more,
        *map(source.any, _BOLDNESS),
    ]:
        old = trial.legal_outcome(program, original, inputs)
        if old and trial.satisfies(condition, program, inputs, old):
            try:
                new = changed.run(inputs.launch(program), inputs.programs, 10**6)
            except (TooLong, tritonir.TritonIRError) as error:
                return repr(error)
            kinds = new.reports.keys() - old.reports.keys() - {"trust-range", "buffer-range"}
            behaviours = old.behaviours, new.behaviours
            if found := kinds or judge(old.memory, new.memory, behaviours, exact=True).difference:
                return str(found)
    return None


def accelerated_difference(seed, case, before, after):
    try:
        return accelerate.try_seed(seed, case._replace(after=str(after)))[0]
    except tritonir.TritonIRError as error:
        return str(error)


def try_seed(job, seconds=5):
    """A count of the verdicts, and a line for each edit that is proved and wrong."""
    family, seed = job
    if family == "accelerate":
        case = accelerate.case_of(seed)
        before, after, facts = tritonir.parse(case.before), tritonir.parse(case.after), ()
        run_both = partial(accelerated_difference, seed, case)
    else:
        (before, after, facts), run_both = trial.rewrite_of(seed), partial(difference, seed)
    if not is_proved(before, after, facts, seconds):
        return Counter(["rewrites not proved"]), []
    tally, wrong, random = Counter(["rewrites proved"]), [], Random(seed)
    for _ in range(_MUTANTS):
        mutant = trial.parsed(str(after))
        edit = mutate(mutant, random)
        try:
            mutant = trial.parsed(str(mutant))
        except tritonir.TritonIRError:
            continue
        proved = is_proved(before, mutant, facts, seconds)
        tally["edits proved" if proved else "edits not proved"] += 1
        if proved and (found := run_both(before, mutant)):
            wrong.append(f"{family} {seed}: {edit}, which is proved, but: {found}")
    return tally, wrong


def weakened_verdict(weakening, seconds=10):
    is_accelerating = weakening in accelerate_weakenings.WEAKENINGS
    seeds = json.loads((accelerate if is_accelerating else weaken_checks).SEEDS.read_text())
    if (seed := seeds.get(weakening.name)) is None:
        return "has no seed"
    with Patch.of(*weakening[1:]).applied():
        if is_accelerating:
            case = accelerate.case_of(seed)
            before, after, facts = tritonir.parse(case.before), tritonir.parse(case.after), ()
        else:
            try:
                before, after, facts = trial.rewrite_of(seed)
            except tritonir.TritonIRError:
                return "gives no rewrite"
    verdict = decide(before, after, list(facts), seconds).verdict
    if verdict != "proved":
        return verdict
    intact = accelerate.case_of(seed).after if is_accelerating else trial.rewrite_of(seed)[1]
    if str(intact) == str(after):
        return "leaves the rewrite of its program as it was"
    with Patch.of(*weakening[1:]).applied():
        if is_accelerating:
            return "PROVED" if accelerate.try_seed(seed)[0] else "is not caught by its seed"
        failure = trial.try_seed(seed, Counter())
    if failure and not failure.rewrite and not difference(seed, before, after, failure.inputs):
        return "was caught by a wrong range, and its rewrite is right"
    return "PROVED" if failure else "is not caught by its seed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=500, help="seeds of each kind (default: 500)")
    parser.add_argument("--first", type=int, default=0, help="the first seed (default: 0)")
    parser.add_argument("--jobs", type=int, help="processes (default: one for each core)")
    parser.add_argument("--timeout", type=float, default=10, help="seconds for one proof")
    parser.add_argument("--weaken", nargs="*", metavar="NAME", help="those named so, or all")
    args, total = parser.parse_args(), Counter()
    if args.weaken is not None:
        every = [*weakenings.WEAKENINGS, *accelerate_weakenings.WEAKENINGS]
        chosen = [each for each in every if any(name in each.name for name in args.weaken or [""])]
        job = partial(weakened_verdict, seconds=args.timeout)
        for weakening, verdict in each_result(job, chosen, args.jobs):
            print(f"{weakening.name}: {verdict}", flush=True)
            total["failed" if isinstance(verdict, Failed) else verdict] += 1
    else:
        numbers = range(args.first, args.first + args.count)
        seeds = [("accelerate", n) for n in numbers] + [
            ("addresses", n) for n in both_signs(numbers)
        ]
        for seed, result in each_result(partial(try_seed, seconds=args.timeout), seeds, args.jobs):
            tally, wrong = ({"failed": 1}, []) if isinstance(result, Failed) else result
            total.update(tally, PROVED=len(wrong))
            for line in [f"seed {seed}: {result.message}"] if "failed" in tally else wrong:
                print(line, flush=True)
    print(*(f"{count:8} {name}" for name, count in total.most_common() if count), sep="\n")
    return bool(total["PROVED"] or total["failed"])


if __name__ == "__main__":
    sys.exit(main())
