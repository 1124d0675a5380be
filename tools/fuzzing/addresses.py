"""Run random address programs before and after --buffer-ops and --rebase-pointers.

Some have calls, and some get facts for --assume. Every integer is also checked against its
predicted range. A failure is shrunk and printed, and `--first SEED --count 1` repeats it.
"""

import argparse
import sys
from collections import Counter
from functools import partial
from time import process_time

from tools.fuzzing.programs import both_signs
from tools.fuzzing.shrinking import shrunk
from tools.fuzzing.trial import PASSES, Failure, label, try_seed
from tools.support.pool import all_results
from tritonir.cli.progress import delayed_progress

BATCH = 50


def try_batch(seeds: list[int], every_pass: bool) -> tuple[Counter, list[tuple[int, Failure]]]:
    tally, start = Counter(), process_time()
    outcomes = [(seed, try_seed(seed, tally, every_pass=every_pass)) for seed in seeds]
    tally["seconds"] += process_time() - start
    return tally, [(seed, failure) for seed, failure in outcomes if failure]


def described(seed: int, failure: Failure) -> str:
    culprit = label(failure.rewrite) if failure.rewrite else "before any pass"
    lines = [f"seed {seed}, {culprit}: {failure.message}"]
    lines += [f"--assume {fact!r}" for fact in failure.program.facts]
    if inputs := failure.inputs:
        scalars = zip(failure.program.scalars, inputs.scalars, strict=True)
        lines += [
            f"grid {inputs.grid}, programs {inputs.programs}, %indices holds {inputs.indices}",
            ", ".join(f"{scalar.name} = {number}" for scalar, number in scalars),
        ]
    return "\n".join([*lines, failure.program.text])


def summary(tally: Counter, failing_seeds: list[int]) -> str:
    counted = {key: count for key, count in tally.items() if isinstance(key, str)}
    lines = [f"{count:8} {key}" for key, count in counted.items() if key != "seconds"]
    for name in map(label, PASSES):
        converted, left = tally[name, "converted"], tally[name, "left"]
        if converted + left:
            lines.append(f"{converted / (converted + left):8.0%} of {converted + left}: {name}")
    lines.append(f"{1e3 * tally['seconds'] / tally['programs']:8.1f} ms of CPU time a program")
    return "\n".join([*lines, f"{len(failing_seeds):8} failures {failing_seeds[:40] or ''}"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000, help="programs (default: 1000)")
    parser.add_argument("--first", type=int, default=0, help="the first seed (default: 0)")
    parser.add_argument("--jobs", type=int, default=1, help="processes (default: 1)")
    parser.add_argument("--show", type=int, default=3, help="failures to shrink and print")
    parser.add_argument(
        "--every-pass",
        action="store_true",
        help="give each program all seven passes and options, instead of one in rotation",
    )
    args = parser.parse_args()
    seeds = both_signs(range(args.first, args.first + args.count))[: args.count]
    batches = [seeds[start : start + BATCH] for start in range(0, len(seeds), BATCH)]
    total, failing_seeds = Counter(), []
    job = partial(try_batch, every_pass=args.every_pass)
    with delayed_progress("programs") as progress:
        for tally, failures in all_results(job, batches, args.jobs):
            total.update(tally)
            for seed, failure in failures:
                failing_seeds.append(seed)
                if len(failing_seeds) <= args.show:
                    print(described(seed, shrunk(failure)), flush=True)
            progress(total["programs"], len(seeds))
    print(summary(total, failing_seeds))
    return bool(failing_seeds)


if __name__ == "__main__":
    sys.exit(main())
